/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * look-up ELF sites WHERE...
 * look-up ELF scalars MEMORY ADDRESS EXPRESSION...
 * Prints a line for each: the addresses, or the value in a copy of the memory at ADDRESS.
 */
#include "symbol/scalar.h"
#include "symbol/sites.h"

#include <inttypes.h>
#include <stdio.h>

static bool print_sites(Symbols *symbols, const char *where, GError **error)
{
    g_autoptr(GArray) sites = symbols_find_sites(symbols, where, error);
    for (unsigned i = 0; sites && i < sites->len; i++)
        printf("0x%" PRIx64 " ", g_array_index(sites, Site, i).address);
    return sites;
}

static bool print_scalar(const Symbols *symbols, const char *file, const char *address,
                         const char *expression, GError **error)
{
    static const char *const kinds[] = {[SCALAR_INTEGER] = "integer",
                                        [SCALAR_BOOL] = "bool",
                                        [SCALAR_ENUM] = "enum",
                                        [SCALAR_FLOAT] = "float"};
    g_autofree char *memory = NULL;
    g_autoptr(Scalar) scalar = scalar_find(symbols, expression, error);
    if (!scalar || !g_file_get_contents(file, &memory, NULL, error))
        return false;
    uint64_t offset = scalar->address - g_ascii_strtoull(address, NULL, 0);
    double value = scalar_value(scalar, (const uint8_t *)memory + offset);
    const char *name = scalar_enumerator(scalar, value);
    printf("%s %.17g%s%s", kinds[scalar->kind], value, name ? " " : "", name ?: "");
    return true;
}

int main(int argc, char **argv)
{
    g_autoptr(Symbols) symbols = symbols_open((const char *[]){argv[1], NULL}, NULL);
    if (!symbols)
        return 1;
    bool sites = g_str_equal(argv[2], "sites");
    for (int i = sites ? 3 : 5; i < argc; i++) {
        g_autoptr(GError) error = NULL;
        bool found = sites ? print_sites(symbols, argv[i], &error)
                           : print_scalar(symbols, argv[3], argv[4], argv[i], &error);
        printf("%s\n", found ? "" : error->message);
    }
    return 0;
}
