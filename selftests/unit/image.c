// SPDX-License-Identifier: GPL-2.0
/* Finding a kernel's image in the trees of several distributions. */
#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/harness.h"
#include "rehearse/image.h"

#define RELEASE "6.8.0-1-generic"
#define SIZE 2048

static void enter_root(char *root)
{
	CHECK(mkdtemp(root) && !chmod(root, 0755) && !chdir(root));
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path);
}

static void remove_root(const char *root)
{
	CHECK(!nftw(root, remove_one, 8, FTW_DEPTH | FTW_PHYS));
}

static void put(const char *path, const void *bytes, size_t size)
{
	FILE *file;

	for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
		char *directory = xstrndup(path, slash - path);

		mkdir(directory, 0755);
		free(directory);
	}
	file = fopen(path, "w");
	CHECK(file && fwrite(bytes, 1, size, file) == size && !fclose(file));
}

/* Two sectors of setup and 64 paragraphs, at the offsets of the boot protocol. */
static void put_image(const char *path, const char *release, size_t size)
{
	char bytes[SIZE] = { [0x1f1] = 1, [0x1f4] = 64, [0x202] = 'H', 'd', 'r', 'S', [0x20f] = 1 };

	sprintf(bytes + 0x300, "%s (builder@host) #1 SMP", release);
	put(path, bytes, size);
}

static void check_found(const char *path, enum image_state state)
{
	struct image image = image_find(".", RELEASE);

	CHECK_TEXT(image.path ? image.path + strlen("./") : "", path);
	CHECK_EQUAL(image.state, state);
	CHECK_TEXT(image.release, state >= IMAGE_CUT ? RELEASE : "");
	free(image.path);
}

TEST(each_place_is_searched)
{
	static const char *const paths[] = {
		("boot/vmlinuz-" RELEASE),
		("lib/modules/" RELEASE "/vmlinuz"),
		("usr/lib/modules/" RELEASE "/vmlinuz"),
		("boot/kernel-" RELEASE),
		"boot/vmlinuz-linux",
		"run/booted-system/kernel",
	};
	char root[] = "/tmp/fbtrace-image.XXXXXX";

	enter_root(root);
	put_image("boot/vmlinuz", "6.9.0", SIZE);
	put("boot/vmlinuz.hmac", "junk", 4);
	check_found("", IMAGE_MISSING);
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		trying("%s", paths[i]);
		put_image(paths[i], RELEASE, SIZE);
		check_found(paths[i], IMAGE_WHOLE);
		put_image(paths[i], RELEASE "2", SIZE);
		check_found("", IMAGE_MISSING);
	}
	remove_root(root);
}

TEST(a_bad_one_is_named_unless_there_is_a_better)
{
	char root[] = "/tmp/fbtrace-image.XXXXXX";
	const char *path = "boot/vmlinuz-" RELEASE;
	uid_t user = geteuid();

	umask(022);
	enter_root(root);
	put(path, "junk", 4);
	check_found(path, IMAGE_FOREIGN);
	put_image(path, RELEASE, SIZE - 15);
	check_found(path, IMAGE_WHOLE);
	put_image(path, RELEASE, SIZE - 16);
	check_found(path, IMAGE_CUT);

	CHECK(!chmod(path, 0) && !seteuid(user ?: 65534));
	check_found(path, IMAGE_UNREADABLE);
	CHECK(!seteuid(user));
	put_image("boot/vmlinuz-linux", RELEASE, SIZE);
	check_found("boot/vmlinuz-linux", IMAGE_WHOLE);
	remove_root(root);
}

TEST(the_options_lie_beside_it)
{
	static const char options[] = "# CONFIG_A is not set\nCONFIG_B=y\n";
	char root[] = "/tmp/fbtrace-image.XXXXXX";
	struct text config = {};
	struct image image;

	enter_root(root);
	put_image("boot/image", RELEASE, SIZE);
	put("boot/config-" RELEASE, options, strlen(options));
	CHECK(!symlink("boot/image", "link"));
	image = image_open("link");
	image_config(&image, &config);
	CHECK_TEXT(text_string(&config), "CONFIG_B=y\n");
	text_free(&config);
	free(image.path);
	remove_root(root);
}
