// SPDX-License-Identifier: GPL-2.0
#include <fbtrace/constant.h>

#include "base/elf_file.h"
#include "kernel/elf_notes.h"
#include "trace/probe.h"

#define MAX_NOTE_SIZE (1U << 20)
#define NOTE_OF_SHAPES 1
#define OWN_NOTES "/sys/module/" FBTRACE_DEVICE "/notes/.note.fbtrace"

static size_t padded(u32 size)
{
	return (size + 3UL) & ~3UL;
}

static bool read_note(const char *path, const char *owner, u32 type, struct text *content)
{
	FILE *file = fopen(path, "re");
	struct text body = {};
	bool found = false;
	Elf64_Nhdr head;

	while (file && !found && fread(&head, sizeof(head), 1, file)) {
		size_t start = padded(head.n_namesz), size = start + padded(head.n_descsz);

		body.length = 0;
		if (size > MAX_NOTE_SIZE || fread(text_extend(&body, size), 1, size, file) != size)
			break;
		found = head.n_type == type && head.n_namesz == strlen(owner) + 1 &&
			!memcmp(body.data, owner, head.n_namesz);
		if (found)
			text_add_bytes(content, body.data + start, head.n_descsz);
	}
	if (file)
		fclose(file);
	text_free(&body);
	return found;
}

bool read_build_id(const char *module, struct text *text)
{
	char *path = strcmp(module, KERNEL_NAME) ?
			     xasprintf("/sys/module/%s/notes/.note.gnu.build-id", module) :
			     xstrdup("/sys/kernel/notes");
	struct text bytes = {};
	bool found = read_note(path, ELF_NOTE_GNU, NT_GNU_BUILD_ID, &bytes);

	text_add_build_id(text, (const u8 *)bytes.data, bytes.length);
	text_free(&bytes);
	free(path);
	return found;
}

bool read_array_shapes(struct text *text)
{
	return read_note(OWN_NOTES, FBTRACE_DEVICE, NOTE_OF_SHAPES, text);
}

bool read_constants(struct text *text)
{
	return read_note(OWN_NOTES, FBTRACE_DEVICE, FBTRACE_NOTE_OF_CONSTANTS, text);
}
