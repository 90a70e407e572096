// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "binary/binary.h"
#include "base/debug_file.h"

#define MAX_CODE_SIZE (1U << 30)
#define DAMAGED "it is damaged, or cut short"

static int section_by_address(const void *a, const void *b)
{
	u64 x = ((const struct section *)a)->addr, y = ((const struct section *)b)->addr;

	return (x > y) - (x < y);
}

/* The loader goes by the segments, so a section that they do not bear out says nothing true. */
static bool is_as_loaded(const struct binary *binary, const GElf_Shdr *header)
{
	vec_for_each(segment, &binary->segments) {
		u64 offset = header->sh_addr - segment->p_vaddr;

		if (offset < segment->p_filesz)
			return header->sh_size <= segment->p_filesz - offset &&
			       header->sh_offset == segment->p_offset + offset;
	}
	return false;
}

static const char *read_layout(struct binary *binary, u64 file_size)
{
	GElf_Shdr header;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		if (segment.p_offset > file_size ||
		    segment.p_filesz > file_size - segment.p_offset ||
		    (segment.p_vaddr | segment.p_filesz) >> 47)
			return DAMAGED;
		*vec_add(&binary->segments) = segment;
	}
	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(binary->elf, scn));) {
		if (!gelf_getshdr(scn, &header))
			return DAMAGED;
		if (!(header.sh_flags & SHF_ALLOC) || header.sh_type == SHT_NOBITS ||
		    !header.sh_size)
			continue;
		if (!is_as_loaded(binary, &header))
			return DAMAGED;
		*vec_add(&binary->sections) = (struct section){ elf_section_name(binary->elf, scn),
								header.sh_addr,
								header.sh_size,
								header.sh_flags,
								header.sh_type,
								scn };
	}
	vec_sort(&binary->sections, section_by_address);
	for (size_t i = 1; i < binary->sections.count; i++) {
		const struct section *before = &binary->sections.items[i - 1];

		if (before->addr + before->size > before[1].addr)
			return DAMAGED;
	}
	if (!binary->segments.count)
		return DAMAGED;
	return binary->sections.count ? NULL : "it has no section headers, or is cut short";
}

static const char *read_code(struct binary *binary)
{
	GElf_Shdr header;

	vec_for_each(section, &binary->sections) {
		if (!(section->flags & SHF_EXECINSTR))
			continue;
		if (!binary->code_end)
			binary->code_start = section->addr;
		binary->code_end = section->addr + section->size;
	}
	if (binary->code_end - binary->code_start > MAX_CODE_SIZE)
		return "its code spans more than 1 GiB";
	binary->code = xzalloc(binary->code_end - binary->code_start + 1);
	vec_for_each(section, &binary->sections) {
		if (section->flags & SHF_EXECINSTR &&
		    pread(binary->fd, (u8 *)binary_code(binary, section->addr), section->size,
			  (off_t)gelf_getshdr(section->handle, &header)->sh_offset) !=
			    (ssize_t)section->size)
			return DAMAGED;
	}
	return NULL;
}

static const char *without_version(struct binary *binary, const char *name)
{
	if (!strchr(name, '@'))
		return name;
	return *vec_add(&binary->strings) = xstrndup(name, strcspn(name, "@"));
}

static int label_by_address(const void *a, const void *b)
{
	const struct label *x = a, *y = b;

	return x->addr != y->addr ? (x->addr > y->addr) - (x->addr < y->addr) :
				    strcmp(x->name, y->name);
}

static void read_labels(struct binary *binary)
{
	for (int i = 0, count = dwfl_module_getsymtab(binary->file.module); i < count; i++) {
		GElf_Sym symbol = {};
		GElf_Addr addr;
		const char *name = dwfl_module_getsym_info(binary->file.module, i, &symbol, &addr,
							   NULL, NULL, NULL);
		int type = GELF_ST_TYPE(symbol.st_info);

		if (!name || !*name || *name == '@' || type == STT_FILE || type == STT_TLS)
			continue;
		name = without_version(binary, name);
		if (symbol.st_shndx == SHN_UNDEF)
			map_set_name(&binary->imports, name, strlen(name), binary);
		else
			*vec_add(&binary->labels) =
				(struct label){ name,
						symbol.st_value,
						symbol.st_size,
						type == STT_FUNC || type == STT_GNU_IFUNC,
						type == STT_GNU_IFUNC,
						GELF_ST_BIND(symbol.st_info) };
	}
	vec_sort(&binary->labels, label_by_address);
	vec_for_each(label, &binary->labels)
		map_add_name(&binary->by_name, label->name, strlen(label->name), label);
}

static const char *read_binary(struct binary *binary, const char *root)
{
	struct stat status;
	GElf_Ehdr header;
	const char *why;

	if (fstat(binary->fd, &status) || !S_ISREG(status.st_mode))
		return "it is not an ordinary file";
	elf_version(EV_CURRENT);
	/* Not mapped: whoever truncated the file would kill us with SIGBUS. */
	binary->elf = elf_begin(binary->fd, ELF_C_READ, NULL);
	if (elf_kind(binary->elf) != ELF_K_ELF || !gelf_getehdr(binary->elf, &header))
		return "it is not an ELF file, or is cut short";
	if (header.e_machine != EM_X86_64 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
	    header.e_ident[EI_DATA] != ELFDATA2LSB)
		return "it is not for x86-64";
	if (header.e_type != ET_EXEC && header.e_type != ET_DYN)
		return "it is neither a program nor a shared library";
	binary->is_fixed = header.e_type == ET_EXEC;
	why = read_layout(binary, status.st_size) ?: read_code(binary);
	if (why)
		return why;
	binary->file =
		elf_file_adopt(binary->elf, debug_file_open(binary->elf, binary->path, root));
	binary->cfi = dwfl_module_eh_cfi(binary->file.module, &(Dwarf_Addr){ 0 });
	read_labels(binary);
	return NULL;
}

struct binary *binary_open(int fd, const char *path, const char *root, const char **why)
{
	struct binary *binary = xzalloc(sizeof(*binary));

	binary->fd = fd;
	binary->path = xstrdup(path);
	binary->name = basename(binary->path);
	*why = read_binary(binary, root);
	if (!*why)
		return binary;
	binary_close(binary);
	return NULL;
}

void binary_close(struct binary *binary)
{
	if (!binary)
		return;
	if (binary->file.session)
		dwfl_end(binary->file.session);
	else
		elf_end(binary->elf);
	close(binary->fd);
	free(binary->sections.items);
	free(binary->segments.items);
	free(binary->labels.items);
	vec_free_all(&binary->strings);
	map_free(&binary->by_name);
	map_free(&binary->imports);
	free(binary->sleds.items);
	map_free(&binary->sleds_by_address);
	map_free(&binary->sleds_by_function);
	free(binary->code);
	free(binary->path);
	free(binary);
}

static int is_in_section(const void *addr, const void *item)
{
	const struct section *section = item;

	return *(const u64 *)addr < section->addr ?
		       -1 :
		       *(const u64 *)addr - section->addr >= section->size;
}

const struct section *binary_section_at(const struct binary *binary, u64 addr)
{
	return bsearch(&addr, binary->sections.items, binary->sections.count,
		       sizeof(struct section), is_in_section);
}

Elf_Data *binary_section_data(const struct binary *binary, const char *name, u64 *addr)
{
	GElf_Shdr header;

	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(binary->elf, scn));) {
		Elf_Data *data;

		if (strcmp(elf_section_name(binary->elf, scn), name) != 0 ||
		    !gelf_getshdr(scn, &header))
			continue;
		data = elf_getdata(scn, NULL);
		*addr = header.sh_addr;
		return data && data->d_buf ? data : NULL;
	}
	return NULL;
}

const struct label *binary_label(const struct binary *binary, const char *name)
{
	return map_get_name(&binary->by_name, name, strlen(name));
}

const u8 *binary_bytes(const struct binary *binary, u64 addr, size_t *size)
{
	const struct section *section = binary_section_at(binary, addr);
	const Elf_Data *data;

	*size = 0;
	if (!section)
		return NULL;
	if (section->flags & SHF_EXECINSTR) {
		*size = section->addr + section->size - addr;
		return binary_code(binary, addr);
	}
	data = elf_getdata(section->handle, NULL);
	if (!data || !data->d_buf || addr - section->addr >= data->d_size)
		return NULL;
	*size = data->d_size - (addr - section->addr);
	return (const u8 *)data->d_buf + (addr - section->addr);
}

bool section_is_plt(const struct section *section)
{
	return section &&
	       (!strncmp(section->name, ".plt", strlen(".plt")) || !strcmp(section->name, ".iplt"));
}
