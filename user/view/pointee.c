// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <linux/netlink.h>
#include <sys/un.h>

#include "view/field.h"
#include "view/pointee.h"

const struct fbtrace_field *find_pointee(struct fields fields, u64 bit_offset)
{
	const struct fbtrace_field *field;

	while ((field = fields_next(&fields))) {
		if ((field->kind == FBTRACE_FIELD_ARGUMENT ||
		     field->kind == FBTRACE_FIELD_POINTEE) &&
		    (u8)field->index * 64ULL == bit_offset)
			return field;
	}
	return NULL;
}

/* An abstract name starts with a NUL, and may have more. */
static void add_unix_address(struct text *text, const char *name, size_t size)
{
	bool is_abstract = size && !*name;

	text_add(text, is_abstract ? "unix:@" : "unix:");
	text_add_exact(text, name + is_abstract, is_abstract ? size - 1 : strnlen(name, size));
}

bool text_add_socket_address(struct text *text, const void *bytes, size_t size)
{
	union {
		struct sockaddr_storage any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
		struct sockaddr_un local;
		struct sockaddr_nl netlink;
	} address = {};
	char host[INET6_ADDRSTRLEN];
	sa_family_t family;

	size = size < sizeof(address.local) ? size : sizeof(address.local);
	memcpy(&address, bytes, size);
	family = size < sizeof(family) ? AF_UNSPEC : address.any.ss_family;
	if (family == AF_INET && size >= offsetof(struct sockaddr_in, sin_zero)) {
		text_addf(text, "%s:%u",
			  inet_ntop(family, &address.v4.sin_addr, host, sizeof(host)),
			  ntohs(address.v4.sin_port));
	} else if (family == AF_INET6 && size >= offsetof(struct sockaddr_in6, sin6_scope_id)) {
		text_addf(text, "[%s",
			  inet_ntop(family, &address.v6.sin6_addr, host, sizeof(host)));
		if (address.v6.sin6_scope_id)
			text_addf(text, "%%%u", address.v6.sin6_scope_id);
		text_addf(text, "]:%u", ntohs(address.v6.sin6_port));
	} else if (family == AF_UNIX) {
		add_unix_address(text, address.local.sun_path, size - sizeof(family));
	} else if (family == AF_NETLINK && size >= sizeof(address.netlink)) {
		text_addf(text, "netlink:%u/%#x", address.netlink.nl_pid,
			  address.netlink.nl_groups);
	} else {
		return false;
	}
	return true;
}

static void add_unquoted(struct text *text, const struct fbtrace_field *field)
{
	if (field->index >> 8 == FBTRACE_POINTEE_TASK && field->size >= sizeof(u64)) {
		text_add_printable(text, (const char *)(field->data + 1),
				   field->size - sizeof(u64));
		text_addf(text, "-%llu", field->data[0]);
	} else if (!text_add_socket_address(text, field->data, field->size)) {
		text_add_opaque(text, (const u8 *)field->data, field->size, false);
	}
}

void text_add_pointee(struct text *text, const struct fbtrace_field *field, bool json)
{
	enum fbtrace_pointee kind = field->index >> 8;
	struct text word = {};

	if (kind != FBTRACE_POINTEE_TASK && kind != FBTRACE_POINTEE_SOCKET_ADDRESS) {
		(json ? json_add_string_field : text_add_quoted_field)(text, field);
		return;
	}
	add_unquoted(json ? &word : text, field);
	if (json)
		text_add_json(text, word.data, word.length);
	text_free(&word);
}
