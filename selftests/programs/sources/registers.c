// SPDX-License-Identifier: GPL-2.0
#include "scene.h"

#include <complex.h>
#include <errno.h>
#include <immintrin.h>
#include <stdarg.h>

struct pair {
	int low, high;
};

struct mixed {
	long count;
	double mean;
};

struct large {
	long words[5];
};

enum colour {
	RED,
	GREEN
};

OPAQUE double blend(double a, int n, float b)
{
	COUNT();
	return a * n + b;
}

OPAQUE __attribute__((target("avx"))) __m256 twice(__m256 vector)
{
	COUNT();
	return vector + vector;
}

OPAQUE long double halve(long double number)
{
	COUNT();
	return number / 2;
}

OPAQUE long double complex turn(long double complex number)
{
	COUNT();
	return number * I;
}

__attribute__((target("avx"))) static void play_vectors(void)
{
	__m256 vector = twice((__m256){ 1, 2, 3, 4, 5, 6, 7, 8 });

	printf("%g %g %g\n", vector[0], vector[4], vector[7]);
}

SCENE(floats)
{
	long double complex turned = turn(1 + 2 * I);

	play_vectors();
	printf("%a %La %Lg %Lg\n", blend(1.5, 3, 0.25), halve(5.0L), creall(turned),
	       cimagl(turned));
}

OPAQUE struct pair swap(struct pair pair)
{
	COUNT();
	return (struct pair){ pair.high, pair.low };
}

OPAQUE struct mixed add(struct mixed sum, double value)
{
	COUNT();
	return (struct mixed){ sum.count + 1, sum.mean + value };
}

OPAQUE struct large fill(long word)
{
	COUNT();
	return (struct large){ { word, word, word, word, word } };
}

OPAQUE const char *greet(const char *name, enum colour colour, _Bool is_loud)
{
	COUNT();
	return name + colour + is_loud;
}

OPAQUE short many(char a, short b, int c, long d, unsigned char e, unsigned int f, int g, long h)
{
	COUNT();
	return (short)(a + b + c + d + e + f + g + h);
}

SCENE(types)
{
	printf("%d %g %ld ", swap((struct pair){ 1, -2 }).low,
	       add((struct mixed){ 2, 0.5 }, 1).mean, fill(9).words[4]);
	printf("%s %d\n", greet("world", GREEN, 1), many(-1, -2, -3, -4, 5, 6, -7, -8));
}

/* With -fipa-ra its caller knows which registers it leaves alone. */
__attribute__((noinline)) static long modest(long number)
{
	COUNT();
	return number ^ 5;
}

OPAQUE long crowded(long a, long b, long c, long d, long e, long f)
{
	long g = a * b, h = c * d, i = e * f, j = a * f;

	COUNT();
	return modest(a) + b * modest(c) + d * e * modest(f) + g * h - i * j;
}

OPAQUE double total(int count, ...)
{
	double sum = 0;
	va_list list;

	COUNT();
	va_start(list, count);
	while (count--)
		sum += va_arg(list, double);
	va_end(list);
	return sum;
}

/* Calls the second with every register and flag set and a crooked stack. Returns 0 if all are kept. */
long keeps_all(void);
asm(".text; .type keeps_all, @function; keeps_all: .cfi_startproc\n"
    "	push %rbx; .cfi_def_cfa_offset 16; mov %rsp, %rbx; .cfi_def_cfa_register %rbx\n"
    "	sub $3, %rsp; mov $0x7fffffff, %eax; add $1, %eax; stc\n"
    "	.set n, 0; .irp r, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11; .set n, n + 1\n"
    "	mov $n, %\\r; .endr\n"
    "	call touches_nothing\n"
    "	jnc 1f; jno 1f; jns 1f; jz 1f\n"
    "	.set n, 0; .irp r, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11; .set n, n + 1\n"
    "	cmp $n, %\\r; jne 1f; .endr\n"
    "	xor %eax, %eax\n"
    "1:	mov %rbx, %rsp; pop %rbx; .cfi_def_cfa %rsp, 8; ret\n"
    "	.cfi_endproc; .size keeps_all, . - keeps_all\n"
    ".p2align 4; .type touches_nothing, @function; touches_nothing: .cfi_startproc\n"
    "	movq $77, -128(%rsp); mov -128(%rsp), %rax; lea -76(%rax), %rax; ret\n"
    "	.cfi_endproc; .size touches_nothing, . - touches_nothing; .p2align 4\n");

SCENE(live)
{
	long captured = step(6);

#ifndef __clang__
	OPAQUE long nested(long number)
	{
		return captured += number;
	}

	nested(3);
#endif
	CHECK(!keeps_all());
	printf("%ld %g %ld\n", crowded(2, 3, 5, 7, 11, 13), total(3, 0.5, 1.5, 2.25), captured);
}

OPAQUE int take_pointer(const char *text, const long *number)
{
	COUNT();
	return !text + !number;
}

SCENE(keeps_errno)
{
	errno = EXDEV;
	take_pointer((char *)8, (long *)-4096L);
	CHECK(errno == EXDEV);
}
