// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "rehearse/props.h"
#include "rehearse/qemu.h"

#define INSTALL_QEMU                                                                      \
	"install qemu-system-x86 (Debian, Ubuntu, Arch), qemu-system-x86-core (Fedora), " \
	"qemu-kvm-core (RHEL) or qemu-x86 (SUSE), or name it with --qemu"
#define NAME_IMAGE "name the kernel's vmlinuz with --kernel"
#define COPY_IMAGE "copy it with 'sudo cat IMAGE >vmlinuz', and add '--kernel vmlinuz'"
#define BUILD_MODULE "run 'make', with KDIR=DIR for another kernel, or name one with --module"

#define FAIL(check, ...) verdict_add(verdict, check, FINDING_FAILURE, __VA_ARGS__)

static void gather_qemu(struct props *props, struct verdict *verdict, const char *named)
{
	const char *version;

	props->qemu = qemu_find(named);
	if (!props->qemu) {
		FAIL("qemu", INSTALL_QEMU, "there is no program %s", named ?: "qemu-system-x86_64");
		return;
	}
	qemu_version(props->qemu, &props->qemu_version);
	version = text_string(&props->qemu_version);
	if (strstr(version, "QEMU"))
		verdict_add(verdict, "qemu", FINDING_OK, NULL, "%.*s", (int)strcspn(version, "\n"),
			    version);
	else
		FAIL("qemu", INSTALL_QEMU, "%s does not answer as QEMU does", props->qemu);
}

static void gather_image(struct image *image, struct verdict *verdict, const char *named)
{
	struct utsname system;

	uname(&system);
	*image = named ? image_open(named) : image_find("", system.release);
	if (!image->path)
		FAIL("image", NAME_IMAGE, "there is no image of Linux %s in /boot or /lib/modules",
		     system.release);
	else if (image->error)
		FAIL("image", image->state == IMAGE_UNREADABLE ? COPY_IMAGE : NAME_IMAGE,
		     "cannot read %s: %s", image->path, strerror(image->error));
	else if (image->state != IMAGE_WHOLE)
		FAIL("image", NAME_IMAGE, "%s is %s", image->path,
		     image->state == IMAGE_CUT ? "cut short" : "no x86 kernel image");
	else
		verdict_add(verdict, "image", FINDING_OK, NULL, "%s is Linux %s", image->path,
			    image->release);
}

static void gather_module(struct module_file *module, struct verdict *verdict, const char *named,
			  const char *release)
{
	*module = named ? module_file_open(named) : module_file_find(release);
	if (!module->path)
		FAIL("module", BUILD_MODULE,
		     "there is none beside the tool, nor installed for Linux %s", release);
	else if (access(module->path, R_OK))
		FAIL("module", BUILD_MODULE, "cannot read %s: %s", module->path, strerror(errno));
	else if (!*module->release)
		FAIL("module", BUILD_MODULE, "%s is no kernel module", module->path);
	else if (strcmp(module->release, release) != 0)
		FAIL("module", BUILD_MODULE, "%s was built for Linux %s, and the image is %s",
		     module->path, module->release, release);
	else
		verdict_add(verdict, "module", FINDING_OK, NULL, "%s was built for it",
			    module->path);
}

struct props props_gather(struct verdict *verdict, const char *image, const char *module,
			  const char *qemu)
{
	struct props props = {};

	gather_qemu(&props, verdict, qemu);
	gather_image(&props.image, verdict, image);
	if (props.image.state == IMAGE_WHOLE)
		gather_module(&props.module, verdict, module, props.image.release);
	return props;
}

void props_free(struct props *props)
{
	free(props->image.path);
	module_file_free(&props->module);
	free(props->qemu);
	text_free(&props->qemu_version);
}
