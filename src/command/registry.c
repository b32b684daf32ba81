/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "command/registry.h"

struct Registry {
    GTree *names; /* CommandName, by its name */
};

static int compare_names(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
    return strcmp(a, b);
}

static void command_name_free(void *pointer)
{
    CommandName *name = pointer;
    g_free(name->name);
    g_free(name->usage);
    g_free(name->help);
    g_free(name);
}

Registry *registry_new(void)
{
    Registry *registry = g_new(Registry, 1);
    registry->names = g_tree_new_full(compare_names, NULL, NULL, command_name_free);
    return registry;
}

void registry_free(Registry *registry)
{
    g_tree_destroy(registry->names);
    g_free(registry);
}

static CommandName *add_one(Registry *registry, const char *text, size_t length)
{
    g_autofree char *key = g_strndup(text, length);
    CommandName *name = g_tree_lookup(registry->names, key);
    if (!name) {
        name = g_new0(CommandName, 1);
        name->name = g_steal_pointer(&key);
        g_tree_insert(registry->names, name->name, name);
    }
    return name;
}

CommandName *registry_add(Registry *registry, const char *name)
{
    for (const char *space = strchr(name, ' '); space; space = strchr(space + 1, ' '))
        add_one(registry, name, space - name);
    return add_one(registry, name, strlen(name));
}

static CommandName *find_below(const Registry *registry, const CommandName *group, const char *word)
{
    g_autofree char *key = g_strconcat(group->name, " ", word, NULL);
    return g_tree_lookup(registry->names, key);
}

static CommandName *follow_alias(const Registry *registry, CommandName *name)
{
    if (!name->alias)
        return NULL;
    if (name->alias->deprecated && !name->alias_noted)
        g_warning("DEPRECATED! use '%s' not '%s'", name->alias->command, name->name);
    name->alias_noted = true;
    return g_tree_lookup(registry->names, name->alias->command);
}

CommandName *registry_resolve(Registry *registry, CommandName *first, const char *const *words,
                              unsigned count, unsigned *used)
{
    CommandName *best = NULL;
    unsigned depth = 0;
    for (CommandName *name = first; name;) {
        if (name->command || !best || !best->command) {
            best = name;
            *used = depth;
        }
        CommandName *below = depth < count ? find_below(registry, name, words[depth]) : NULL;
        depth += below != NULL;
        name = below ? below : follow_alias(registry, name);
    }
    return best;
}

GPtrArray *registry_list(const Registry *registry, const char *prefix)
{
    GPtrArray *list = g_ptr_array_new();
    for (GTreeNode *node = g_tree_lower_bound(registry->names, prefix);
         node && g_str_has_prefix(g_tree_node_key(node), prefix); node = g_tree_node_next(node)) {
        CommandName *name = g_tree_node_value(node);
        if (name->help || name->usage)
            g_ptr_array_add(list, name);
    }
    return list;
}

void command_name_append_synopsis(const CommandName *name, GString *out)
{
    g_string_append(out, name->name);
    if (name->usage && *name->usage)
        g_string_append_printf(out, " %s", name->usage);
}

const char *registry_spelling(const Registry *registry, const char *name)
{
    const CommandName *found = g_tree_lookup(registry->names, name);
    return found && found->alias ? found->alias->command : name;
}
