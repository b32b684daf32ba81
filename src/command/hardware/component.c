/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "command/hardware/component.h"

#include "board/scan.h"
#include "command/hardware/groups.h"
#include "command/hardware/handlers.h"

static const char *const kind_names[] = {"TPIU", "SWO", "CTI"};
static const char *const trace_events[] = {"pre-enable", "post-enable", "pre-disable",
                                           "post-disable", NULL};

void component_free(Component *component)
{
    handlers_free(component->events);
    g_hash_table_unref(component->options);
    g_free(component->name);
    g_free(component);
}

Component *component_find(const Board *board, ComponentKind kind, const char *name, GError **error)
{
    for (unsigned i = 0; i < binding_of(board)->components->len; i++) {
        Component *component = binding_of(board)->components->pdata[i];
        if (component->kind == kind && g_str_equal(component->name, name))
            return component;
    }
    error_set(error, ERROR_INVALID, "there is no %s '%s'", kind_names[kind], name);
    return NULL;
}

/* Options. */

static bool set_text(void *component, const OptionValue *value, G_GNUC_UNUSED GError **error)
{
    g_hash_table_insert(((Component *)component)->options, g_strdup(value->option->name),
                        g_strdup(value->text));
    return true;
}

/* An option's help is its default. */
static char *get_text(const void *component, const Option *option)
{
    const char *text = g_hash_table_lookup(((const Component *)component)->options, option->name);
    return g_strdup(text ?: option->help);
}

static bool set_dap(void *object, const OptionValue *value, GError **error)
{
    Component *component = object;
    Dap *dap = board_find_dap(component->board, value->text, error);
    if (dap)
        component->dap = dap;
    return dap && set_text(component, value, error);
}

/* The variant says whether it is the base address. */
static bool set_place(void *object, const OptionValue *value, GError **error)
{
    Component *component = object;
    return parse_unsigned(value->text, value->option->name, 0, UINT64_MAX,
                          value->option->variant ? &component->base : &component->ap, error);
}

static char *get_place(const void *object, const Option *option)
{
    const Component *component = object;
    return g_strdup_printf("%" PRIu64, option->variant ? component->base : component->ap);
}

static bool set_protocol(void *component, const OptionValue *value, GError **error)
{
    static const char *const protocols[] = {"sync", "uart", "manchester", NULL};
    unsigned choice;
    return parse_choice(value->text, "-protocol", protocols, &choice, error) &&
           set_text(component, value, error);
}

static bool set_event(void *component, const OptionValue *value, GError **error)
{
    return handlers_set(((Component *)component)->events, value->objects, error);
}

static const Option options[] = {
    {"-dap", "NAME", set_dap, get_text, NULL, 0},
    {"-ap-num", "AP", set_place, get_place, NULL, false},
    {"-baseaddr", "ADDRESS", set_place, get_place, NULL, true},
    {"-ctibase", "ADDRESS", set_place, get_place, NULL, true},
    {"-event", "NAME SCRIPT", set_event, NULL, NULL, 0},
    {"-formatter", "on|off", set_text, get_text, "off", 0},
    {"-output", "DESTINATION", set_text, get_text, "", 0},
    {"-pin-freq", "HZ", set_text, get_text, "0", 0},
    {"-port-width", "BITS", set_text, get_text, "1", 0},
    {"-protocol", "sync|uart|manchester", set_protocol, get_text, "sync", 0},
    {"-traceclk", "HZ", set_text, get_text, "0", 0},
    {0},
};

static bool handle_configure(Call *call, GError **error)
{
    return call_set_options(call, 0, options, call->data, error);
}

static bool handle_cget(Call *call, GError **error)
{
    const Component *component = call->data;
    if (handlers_asked_for(call, 0))
        return handlers_query(component->events, call, error);
    return call->argc == 1 ? call_get_option(call, 0, options, component, error)
                           : call_fail_usage(call, error);
}

static bool handle_eventlist(Call *call, G_GNUC_UNUSED GError **error)
{
    const Component *component = call->data;
    call_print(call, "Event actions for TPIU/SWO %s\n", component->name);
    handlers_list(component->events, call);
    return true;
}

void component_enable(Component *port, bool on)
{
    port->enabled = on;
    if (on)
        board_notice(port->board,
                     "%s runs only during 'profile -method swo', and writes to no -output",
                     port->name);
}

static bool handle_enable(Call *call, G_GNUC_UNUSED GError **error)
{
    component_enable(call->data, call->command->variant);
    return true;
}

static const Command trace_commands[] = {
    {"cget", "OPTION|-event NAME", "Return a setting or a handler.", 1, 2, STAGE_ANY, handle_cget,
     0},
    {"configure", "OPTION...", "Change settings, or attach handlers.", 1, ANY_COUNT, STAGE_ANY,
     handle_configure, 0},
    {"eventlist", "", "List the handlers.", 0, 0, STAGE_ANY, handle_eventlist, 0},
    {"enable", "", "Make this the port that -method swo uses.", 0, 0, STAGE_ANY, handle_enable,
     true},
    {"disable", "", "Take that back.", 0, 0, STAGE_ANY, handle_enable, false},
    {0},
};

/* Cross-trigger interfaces. */

enum {
    CTI_CONTROL = 0x000,
    CTI_IN_ENABLE = 0x020,
    CTI_OUT_ENABLE = 0x0A0,
    CTI_LAST_TRIGGER = 31,
};

static bool find_cti_register(const char *name, unsigned *offset, GError **error)
{
    static const struct {
        const char *name;
        unsigned offset;
    } registers[] = {
        {"CTR", CTI_CONTROL}, {"INACK", 0x010}, {"APPSET", 0x014}, {"APPCLR", 0x018},
        {"APPPULSE", 0x01C},  {"TRIN", 0x130},  {"TROUT", 0x134},  {"CHIN", 0x138},
        {"CHOUT", 0x13C},     {"GATE", 0x140},  {"DEVCTL", 0x150},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(registers); i++) {
        *offset = registers[i].offset;
        if (g_str_equal(name, registers[i].name))
            return true;
    }
    bool input = g_str_has_prefix(name, "INEN");
    uint64_t trigger;
    if ((!input && !g_str_has_prefix(name, "OUTEN")) ||
        !parse_unsigned(strstr(name, "EN") + 2, "", 0, CTI_LAST_TRIGGER, &trigger, NULL))
        return fail(error, ERROR_INVALID, "a CTI has no register '%s'", name);
    *offset = (input ? CTI_IN_ENABLE : CTI_OUT_ENABLE) + 4 * trigger;
    return true;
}

static bool handle_cti_register(Call *call, GError **error)
{
    const Component *cti = call->data;
    MemAp *ap = mem_ap_get(cti->dap, cti->ap);
    unsigned offset, value = 0;
    if (!find_cti_register(call->argv[0], &offset, error) ||
        !arg_unsigned(call, 1, "the value", 0, UINT32_MAX, &value, error) ||
        !board_prepare_chain(cti->board, error))
        return false;
    if (call->argc == 2)
        return mem_ap_write_word(ap, cti->base + offset, value, error);
    if (!mem_ap_read_word(ap, cti->base + offset, &value, error))
        return false;
    call_print(call, "0x%08x", value);
    return true;
}

static bool handle_cti_enable(Call *call, GError **error)
{
    const Component *cti = call->data;
    bool on = false;
    return arg_switch(call, 0, call->name, &on, error) && board_prepare_chain(cti->board, error) &&
           mem_ap_write_word(mem_ap_get(cti->dap, cti->ap), cti->base + CTI_CONTROL, on, error);
}

static const Command cti_commands[] = {
    {"enable", "on|off", "Switch the interface.", 1, 1, STAGE_EXEC, handle_cti_enable, 0},
    {"read", "REGISTER", "Show a register.", 1, 1, STAGE_EXEC, handle_cti_register, 0},
    {"write", "REGISTER VALUE", "Write a register.", 2, 2, STAGE_EXEC, handle_cti_register, 0},
    {0},
};

/* Declaring. The variant is the kind. */

Component *component_new(const Call *call, const char *name, ComponentKind kind)
{
    Component *component = g_new(Component, 1);
    *component = (Component){
        .name = g_strdup(name),
        .board = call_board(call),
        .kind = kind,
        .base = kind == COMPONENT_CTI ? 0 : CORTEX_M_TPIU,
        .options = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .events = handlers_new(call->session, trace_events),
    };
    return component;
}

void component_add(Component *component)
{
    Binding *binding = binding_of(component->board);
    command_register_under(binding->session, component->name,
                           component->kind == COMPONENT_CTI ? cti_commands : trace_commands,
                           component);
    g_ptr_array_add(binding->components, component);
}

static bool handle_create(Call *call, GError **error)
{
    if (!board_check_new_name(call_board(call), call->argv[0], error))
        return false;
    g_autoptr(Component) component = component_new(call, call->argv[0], call->command->variant);
    if (!call_set_options(call, 1, options, component, error))
        return false;
    if (!component->dap)
        return fail(error, ERROR_INVALID, "a %s needs -dap", kind_names[component->kind]);
    component_add(g_steal_pointer(&component));
    return true;
}

/* Scripts find both kinds of trace port under either name. */
static bool handle_names(Call *call, G_GNUC_UNUSED GError **error)
{
    const GPtrArray *all = binding_of(call_board(call))->components;
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (unsigned i = 0; i < all->len; i++) {
        Component *component = all->pdata[i];
        if ((component->kind == COMPONENT_CTI) == (call->command->variant == COMPONENT_CTI))
            g_ptr_array_add(chosen, component);
    }
    return call_return_names(call, chosen, offsetof(Component, name));
}

#define CREATE "NAME -dap DAP [OPTION]..."

static const Command commands[] = {
    {"cti create", CREATE, "Declare a cross-trigger interface.", 1, ANY_COUNT, STAGE_ANY,
     handle_create, COMPONENT_CTI},
    {"cti names", "", "Return the names of the cross-trigger interfaces.", 0, 0, STAGE_ANY,
     handle_names, COMPONENT_CTI},
    {"swo create", CREATE, "Declare an SWO port.", 1, ANY_COUNT, STAGE_ANY, handle_create,
     COMPONENT_SWO},
    {"swo names", "", "Return the names of the trace ports.", 0, 0, STAGE_ANY, handle_names,
     COMPONENT_SWO},
    {"tpiu create", CREATE, "Declare a trace port.", 1, ANY_COUNT, STAGE_ANY, handle_create,
     COMPONENT_TPIU},
    {"tpiu names", "", "Return the names of the trace ports.", 0, 0, STAGE_ANY, handle_names,
     COMPONENT_TPIU},
    {0},
};

void component_commands_register(Session *session)
{
    command_register(session, commands, NULL);
}
