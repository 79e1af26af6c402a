#include "owner.h"

int main() { Owner owner; }
