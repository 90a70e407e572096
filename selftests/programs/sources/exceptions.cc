// SPDX-License-Identifier: GPL-2.0
#include <stdexcept>
#include <string>

#include "scene.h"

OPAQUE void release(int level)
{
	COUNT();
	printf("released %d\n", level);
}

struct guard {
	int level;
	~guard()
	{
		release(level);
	}
};

OPAQUE int descend(int level)
{
	COUNT();
	guard held = { level };

	if (level == 5)
		throw std::runtime_error("bottom");
	if (level != 3)
		return descend(level + 1) + 1;
	try {
		return descend(level + 1) + 1;
	} catch (...) {
		step(level);
		throw;
	}
}

OPAQUE int attempt(void)
{
	COUNT();
	try {
		return descend(1);
	} catch (const std::exception &error) {
		return step(strlen(error.what()));
	}
}

SCENE(rethrow)
{
	for (int i = 0; i < 3; i++)
		printf("%d\n", attempt());
}

OPAQUE int quiet(int level)
{
	COUNT();
	try {
		descend(level);
	} catch (...) {
	}
	return 0;
}

SCENE(landing)
{
	printf("%d\n", quiet(5));
}

namespace shop
{
template <typename T> struct cart {
	T total;
	OPAQUE T add(T price, const std::string &label)
	{
		return total += price + label.size();
	}
};

OPAQUE int weigh(int grams)
{
	return grams * 2;
}

OPAQUE double weigh(double kilos)
{
	return kilos / 2;
}
} // namespace shop

SCENE(names)
{
	shop::cart<long> cart = { 1 };

	printf("%ld %d %g\n", cart.add(10, "tea"), shop::weigh(4), shop::weigh(3.0));
}
