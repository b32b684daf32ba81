/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A core that is only registers and memory. It runs until it is halted. */
#include "stand_ins.h"

#include "target/type.h"

static const Register registers[] = {
    {"r0", 32, "org.gnu.gdb.arm.m-profile", "int", 0},
    {"r1", 32, "org.gnu.gdb.arm.m-profile", "int", 1},
    {"pc", 32, "org.gnu.gdb.arm.m-profile", "code_ptr", 2},
    {"primask", 1, "org.gnu.gdb.arm.m-system", "int8", 3},
    {"d0", 64, "org.gnu.gdb.arm.vfp", "ieee_double", 4},
};

typedef struct {
    Target target;
    bool is_running;
    uint64_t values[G_N_ELEMENTS(registers)];
    uint8_t memory[CORE_MEMORY_SIZE];
} Core;

static bool examine(Target *target, G_GNUC_UNUSED GError **error)
{
    target->lock = link_lock_new();
    target->arch = &arch_cortex_m;
    target->address_size = 4;
    g_array_append_vals(target->registers, registers, G_N_ELEMENTS(registers));
    return true;
}

static void finalize(Target *target)
{
    link_lock_free(target->lock);
}

static bool refresh(Target *target, G_GNUC_UNUSED GError **error)
{
    target_note_state(target, ((Core *)target)->is_running ? TARGET_RUNNING : TARGET_HALTED);
    return true;
}

static bool halt(Target *target, G_GNUC_UNUSED GError **error)
{
    ((Core *)target)->is_running = false;
    return true;
}

static bool resume(Target *target, G_GNUC_UNUSED GError **error)
{
    ((Core *)target)->is_running = true;
    return true;
}

static bool read_register(Target *target, const Register *reg, uint64_t *value,
                          G_GNUC_UNUSED GError **error)
{
    *value = ((Core *)target)->values[reg->id];
    return true;
}

static bool write_register(Target *target, const Register *reg, uint64_t value,
                           G_GNUC_UNUSED GError **error)
{
    ((Core *)target)->values[reg->id] = value;
    return true;
}

static bool check_range(uint64_t address, size_t size, GError **error)
{
    return (address <= CORE_MEMORY_SIZE && size <= CORE_MEMORY_SIZE - address) ||
           fail(error, ERROR_INVALID, "there is no memory there");
}

static bool read_memory(Target *target, uint64_t address, G_GNUC_UNUSED unsigned width, void *bytes,
                        size_t size, GError **error)
{
    return check_range(address, size, error) &&
           (size == 0 || memcpy(bytes, ((Core *)target)->memory + address, size));
}

static bool write_memory(Target *target, uint64_t address, G_GNUC_UNUSED unsigned width,
                         const void *bytes, size_t size, GError **error)
{
    return check_range(address, size, error) &&
           (size == 0 || memcpy(((Core *)target)->memory + address, bytes, size));
}

static bool set_breakpoint(Target *target, Breakpoint *breakpoint, GError **error)
{
    return breakpoint_pick_slot(target, breakpoint, 4, error);
}

static bool clear_breakpoint(G_GNUC_UNUSED Target *target,
                             G_GNUC_UNUSED const Breakpoint *breakpoint,
                             G_GNUC_UNUSED GError **error)
{
    return true;
}

static const TargetType type = {
    .name = "memory",
    .size = sizeof(Core),
    .examine = examine,
    .finalize = finalize,
    .refresh = refresh,
    .halt = halt,
    .resume = resume,
    .step = halt,
    .read_register = read_register,
    .write_register = write_register,
    .read_memory = read_memory,
    .write_memory = write_memory,
    .set_breakpoint = set_breakpoint,
    .clear_breakpoint = clear_breakpoint,
};

Target *memory_core_new(const uint8_t *bytes, size_t size)
{
    Target *target = target_new(&type, "core");
    write_memory(target, 0, 1, bytes, MIN(size, CORE_MEMORY_SIZE), NULL);
    target_examine(target, NULL);
    return target;
}
