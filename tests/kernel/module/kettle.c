// A module from outside the kernel's tree, whose BTF therefore has a distilled base.
#include <linux/module.h>
#include <linux/mutex.h>

struct kettle {
	struct mutex lid;
	struct list_head cups;
	int litres;
};

struct kettle kettle;

static unsigned int litres_offset = offsetof(struct kettle, litres);
module_param(litres_offset, uint, 0444);

MODULE_DESCRIPTION("Has a type of its own");
MODULE_LICENSE("Dual MIT/GPL");
