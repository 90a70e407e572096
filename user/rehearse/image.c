// SPDX-License-Identifier: GPL-2.0
#include <asm/bootparam.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <zlib.h>

#include "rehearse/image.h"

#define SECTOR 512
#define PARAGRAPH 16

static enum image_state read_header(int fd, struct image *image)
{
	struct setup_header header;
	struct stat status;

	if (fstat(fd, &status) ||
	    pread(fd, &header, sizeof(header), offsetof(struct boot_params, hdr)) !=
		    sizeof(header) ||
	    memcmp(&header.header, "HdrS", sizeof(header.header)) != 0 || !header.kernel_version ||
	    pread(fd, image->version, sizeof(image->version) - 1, SECTOR + header.kernel_version) <
		    0)
		return IMAGE_FOREIGN;
	snprintf(image->release, sizeof(image->release), "%.*s", (int)strcspn(image->version, " "),
		 image->version);
	/* The size is rounded up. QEMU would boot what there is, and the guest halt in silence. */
	if (status.st_size + PARAGRAPH <=
	    (header.setup_sects + 1) * SECTOR + (off_t)header.syssize * PARAGRAPH)
		return IMAGE_CUT;
	return IMAGE_WHOLE;
}

struct image image_open(const char *path)
{
	struct image image = { .path = xstrdup(path) };
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0) {
		image.error = errno;
		image.state = errno == EACCES ? IMAGE_UNREADABLE : IMAGE_MISSING;
		return image;
	}
	image.state = read_header(fd, &image);
	close(fd);
	return image;
}

/* Only its name can vouch for one that has no header to read. */
static void consider(struct image *best, const char *path, const char *release, bool named)
{
	struct image image = image_open(path);

	if (image.state > best->state &&
	    (image.state >= IMAGE_CUT ? !strcmp(image.release, release) : named)) {
		free(best->path);
		*best = image;
	} else {
		free(image.path);
	}
}

struct image image_find(const char *root, const char *release)
{
	static const char *const places[][2] = {
		{ "/boot/vmlinuz-", "" },
		{ "/lib/modules/", "/vmlinuz" },
		{ "/usr/lib/modules/", "/vmlinuz" },
		{ "/boot/kernel-", "" },
	};
	char *path, *pattern = xasprintf("%s{/boot/vmlinuz*,/run/booted-system/kernel}", root);
	struct image best = {};
	glob_t others = {};

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		path = xasprintf("%s%s%s%s", root, places[i][0], release, places[i][1]);
		consider(&best, path, release, true);
		free(path);
	}
	if (best.state != IMAGE_WHOLE && !glob(pattern, GLOB_BRACE, NULL, &others)) {
		for (size_t i = 0; i < others.gl_pathc; i++)
			consider(&best, others.gl_pathv[i], release, false);
	}
	globfree(&others);
	free(pattern);
	return best;
}

/* Frees @path. zlib passes a file that is not compressed straight through. */
static bool add_options(struct text *config, char *path)
{
	gzFile file = gzopen(path, "re");
	char line[BUFSIZ];

	free(path);
	if (!file)
		return false;
	while (gzgets(file, line, sizeof(line))) {
		if (!strncmp(line, "CONFIG_", strlen("CONFIG_")))
			text_add(config, line);
	}
	gzclose(file);
	return true;
}

void image_config(const struct image *image, struct text *config)
{
	char *real = *image->release ? realpath(image->path, NULL) : NULL;
	const char *release = image->release;
	struct utsname system;

	if (!real)
		return;
	uname(&system);
	if (!add_options(config, xasprintf("%s/config-%s", dirname(real), release)) &&
	    !add_options(config, xasprintf("/boot/config-%s", release)) &&
	    !add_options(config, xasprintf("/lib/modules/%s/config", release)) &&
	    !add_options(config, xasprintf("/lib/modules/%s/build/.config", release)) &&
	    !strcmp(release, system.release))
		add_options(config, xstrdup("/proc/config.gz"));
	free(real);
}
