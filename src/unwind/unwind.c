/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "unwind/unwind.h"

#include "unwind/code.h"

/* A frame pointer that claims more than this is taken to be corrupt. */
#define LARGEST_FRAME (64 << 10)

#define MSTATUS_INTERRUPTS_ON (1u << 3)
#define XPSR_EXCEPTION 0x1FFu
#define XPSR_PADDED (1u << 9) /* as stacked: a word was skipped to align the frame */
#define XPSR_THUMB (1u << 24)

/* What a Cortex-M gives a handler for a return address. */
#define EXC_RETURN 0xFFFFFF80u
enum {
    TAKEN_TO_SECURE = 1 << 0,
    FRAME_ON_PSP = 1 << 2,
    FROM_THREAD = 1 << 3,
    WITHOUT_FP_STATE = 1 << 4,
    WITHOUT_CALLEE_STATE = 1 << 5,
    FRAME_IS_SECURE = 1 << 6,
};

/* In bytes. */
enum {
    BASIC_FRAME = 0x20,
    FP_STATE = 0x48,
    CALLEE_STATE = 0x28,
};

/* Functions that threads start in. What lies beyond is start-up code, often without unwind data. */
static const char *const roots[] = {"main", "z_thread_entry"};

struct Unwinder {
    const Symbols *symbols;
    const Arch *arch;
    GHashTable *tables;  /* UnwindTable by Image */
    GHashTable *origins; /* Origin by Function */
};

/* Where a register's value is. It is fetched only when it is needed. */
typedef struct {
    enum {
        IN_CORE,
        IN_MEMORY,
        KNOWN,
        LOST,
    } kind;
    uint64_t value; /* the register's number, the address, or the value itself */
} Location;

/* The state of one function on the stack. */
typedef struct {
    uint64_t address;
    bool interrupted; /* before the instruction at `address`; else it is in the call there */
    Decoder decode;
    Location registers[UNWIND_REGISTERS];
} Activation;

typedef struct {
    Unwinder *unwinder;
    const HaltedCore *core;
    Activation current;
    bool past_root;
} Walk;

typedef enum {
    STEP_ON,
    STEP_END,
    STEP_STUCK,
} Step;

/* Setting up. */

/* Libraries bring unwind data of their own, so its mere presence proves little. */
static unsigned count_described(UnwindTable *table, const Image *image)
{
    unsigned described = 0;
    FrameRules frame;
    for (unsigned i = 0; i < image->functions->len; i++)
        described += unwind_table_find_at_call(
            table, g_array_index(image->functions, Function, i).address, &frame);
    return described;
}

#define ADVICE "compile with -g, which does not change the code, and do not strip the file"

static bool open_tables(Unwinder *unwinder, GError **error)
{
    const GPtrArray *images = symbols_images(unwinder->symbols);
    const Image *bare = NULL;
    for (unsigned i = 0; i < images->len; i++) {
        const Image *image = images->pdata[i];
        if (!arch_same(image->arch, unwinder->arch))
            continue;
        UnwindTable *table = unwind_table_open(image);
        unsigned described = count_described(table, image), all = image->functions->len;
        if (described == 0) {
            bare = image;
            unwind_table_free(table);
            continue;
        }
        if (described < all / 2)
            g_warning(
                "only %u of the %u functions in %s have unwind data, and stacks may be cut at "
                "the others; " ADVICE,
                described, all, image->path);
        g_hash_table_insert(unwinder->tables, (void *)image, table);
    }
    bool any = g_hash_table_size(unwinder->tables) > 0;
    if (bare && any)
        g_warning("%s has no unwind data, so stacks are cut there; " ADVICE, bare->path);
    if (bare && !any && bare->debug_problem)
        return fail(error, ERROR_INVALID, "%s", bare->debug_problem);
    if (bare && !any)
        return fail(error, ERROR_INVALID, "%s has no unwind data; " ADVICE, bare->path);
    return any || fail(error, ERROR_INVALID,
                       "they need the firmware's ELF file, for %s; name it with -elf (--elf)",
                       unwinder->arch->name);
}

Unwinder *unwinder_new(const Symbols *symbols, const Arch *arch, GError **error)
{
    if (!arch || !arch->unwind) {
        error_set(error, ERROR_UNSUPPORTED, "only Arm, AArch64 and RISC-V code can be unwound");
        return NULL;
    }
    Unwinder *unwinder = g_new(Unwinder, 1);
    *unwinder = (Unwinder){
        .symbols = symbols,
        .arch = arch,
        .tables = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)unwind_table_free),
        .origins = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    if (open_tables(unwinder, error))
        return unwinder;
    unwinder_free(unwinder);
    return NULL;
}

void unwinder_free(Unwinder *unwinder)
{
    g_hash_table_unref(unwinder->tables);
    g_hash_table_unref(unwinder->origins);
    g_free(unwinder);
}

GStrv unwinder_register_names(const Unwinder *unwinder, unsigned number)
{
    const UnwindRegisters *registers = unwinder->arch->unwind;
    g_autoptr(GString) names = g_string_new(registers->names[number]);
    if (number < GENERAL_REGISTERS)
        g_string_append_printf(names, "%s%c%u", names->len ? " " : "", registers->prefix, number);
    return g_strsplit(names->str, " ", -1);
}

/* Finding the rules. */

static bool fetch(const Walk *walk, Location location, uint64_t *value)
{
    const HaltedCore *core = walk->core;
    if (location.kind == IN_CORE)
        return core->read_register(core->context, location.value, value);
    if (location.kind == IN_MEMORY)
        return core->read_word(core->context, location.value, value);
    *value = location.value;
    return location.kind == KNOWN;
}

static bool fetch_register(const Walk *walk, unsigned number, uint64_t *value)
{
    return fetch(walk, walk->current.registers[number], value);
}

static bool is_arm(const Walk *walk)
{
    return walk->unwinder->arch->thumb_bit;
}

static bool find_code(const Walk *walk, Code *code)
{
    const Unwinder *unwinder = walk->unwinder;
    const Image *image = symbols_image(unwinder->symbols, walk->current.address);
    *code = (Code){.image = image,
                   .table = g_hash_table_lookup(unwinder->tables, image),
                   .function = image ? image_function(image, walk->current.address) : NULL,
                   .decode = walk->current.decode,
                   .sp = unwinder->arch->unwind->sp,
                   .link = unwinder->arch->unwind->link};
    return code->table && code->function;
}

static bool is_root(const Code *code)
{
    for (size_t i = 0; i < G_N_ELEMENTS(roots); i++) {
        if (g_str_equal(code->function->symbol, roots[i]))
            return true;
    }
    return code->function == image_function(code->image, code->image->entry);
}

static Origin origin_of(Unwinder *unwinder, const Code *code)
{
    Origin *origin = g_hash_table_lookup(unwinder->origins, code->function);
    if (!origin) {
        origin = g_memdup2(&(Origin){function_origin(code)}, sizeof *origin);
        g_hash_table_insert(unwinder->origins, (void *)code->function, origin);
    }
    return *origin;
}

/* Whether the next instruction fails its condition. */
static bool is_skipped(const Walk *walk, const Code *code)
{
    uint64_t status;
    if (!is_arm(walk) || !fetch_register(walk, UNWIND_STATUS, &status))
        return false;
    Effect effect = code->decode(&code->image->code, walk->current.address);
    bool in_it_block = code->decode == decode_thumb && (status & 0x06000C00);
    unsigned condition = in_it_block ? status >> 12 & 0xF : effect.condition;
    return (in_it_block || effect.conditional) && !arm_condition_holds(condition, status);
}

/* What .ARM.exidx says of a function that leaves the stack alone holds at any instruction. */
static bool is_frameless(const Code *code, const FrameRules *frame)
{
    return frame->cfa_register == code->sp && frame->cfa_offset == 0;
}

static bool find_body_rules(const Walk *walk, const Code *code, FrameRules *frame)
{
    uint64_t address = walk->current.address;
    if (!walk->current.interrupted)
        return unwind_table_find_at_call(code->table, address, frame) ||
               trace_thumb_function(code, address, frame);
    return unwind_table_find(code->table, address, frame) ||
           trace_thumb_function(code, address, frame) ||
           (unwind_table_find_at_call(code->table, address, frame) &&
            (is_frameless(code, frame) || trace_to_call(code, address)));
}

static bool find_rules(const Walk *walk, const Code *code, FrameRules *frame)
{
    uint64_t address = walk->current.address;
    /* Only the code can tell, as in a naked handler up to its first call. */
    if (origin_of(walk->unwinder, code) == ORIGIN_UNKNOWN)
        return walk->unwinder->arch->m_profile && trace_thumb_function(code, address, frame);
    bool described = find_body_rules(walk, code, frame);
    if (!walk->current.interrupted || is_popping_hook(code->function))
        return described;

    FrameRules epilogue;
    bool on_sp = described && frame->cfa_register == code->sp;
    if (follow_epilogue(code, address, &epilogue) &&
        ((on_sp && frame->cfa_offset == epilogue.cfa_offset) || !is_skipped(walk, code))) {
        *frame = epilogue;
        return true;
    }
    /* Clang before 15 describes an AArch64 prologue only at its end, or else ahead of it. */
    if (code->decode != decode_a64 || !on_sp)
        return described;
    if (frame->cfa_offset == 0)
        follow_prologue(code, address, frame);
    else if (precedes_prologue(code, address, frame->cfa_offset))
        *frame = (FrameRules){.cfa_register = code->sp, .return_register = code->link};
    return described;
}

/* Stepping out. */

static Location apply_rule(const Activation *callee, unsigned number, Rule rule, uint64_t cfa)
{
    switch (rule.kind) {
    case RULE_SAVED:
        return (Location){IN_MEMORY, cfa + rule.operand};
    case RULE_IN_REGISTER:
        return callee->registers[rule.operand];
    case RULE_UNSUPPORTED:
        return (Location){LOST, 0};
    default: /* libdw also calls undefined what the table merely does not mention */
        return callee->registers[number];
    }
}

/* Gives the current activation its caller's registers. */
static bool restore_registers(Walk *walk, const Code *code, const FrameRules *frame)
{
    uint64_t sp, cfa;
    if (!fetch_register(walk, code->sp, &sp) || !fetch_register(walk, frame->cfa_register, &cfa))
        return false;
    cfa += frame->cfa_offset;
    if (cfa < sp || cfa - sp > LARGEST_FRAME)
        return false;
    Activation callee = walk->current;
    for (unsigned number = 0; number < GENERAL_REGISTERS; number++)
        walk->current.registers[number] = apply_rule(&callee, number, frame->rules[number], cfa);
    walk->current.registers[code->sp] = (Location){KNOWN, cfa};
    return true;
}

/* Moves from a Cortex-M handler to what it has interrupted. */
static Step cross_exception_frame(Walk *walk, uint32_t kind)
{
    static const unsigned stacked[] = {0, 1, 2, 3, 12, ARM_LR, ARM_PC, UNWIND_STATUS};
    Activation *current = &walk->current;
    uint64_t frame, link, pc, status;
    bool from_thread = kind & FROM_THREAD;
    if (!fetch_register(walk, UNWIND_STATUS, &status) || !(status & XPSR_EXCEPTION) ||
        (kind & FRAME_ON_PSP && !from_thread))
        return STEP_STUCK;
    /* The other security state has stack pointers of its own. */
    if (!(kind & FRAME_IS_SECURE) != !(kind & TAKEN_TO_SECURE) ||
        !fetch_register(walk, kind & FRAME_ON_PSP ? UNWIND_PROCESS_STACK : ARM_SP, &frame))
        return STEP_STUCK;
    frame += kind & WITHOUT_CALLEE_STATE ? 0 : CALLEE_STATE;
    for (size_t i = 0; i < G_N_ELEMENTS(stacked); i++)
        current->registers[stacked[i]] = (Location){IN_MEMORY, frame + 4 * i};

    if (!fetch_register(walk, ARM_LR, &link) || !fetch_register(walk, ARM_PC, &pc) ||
        !fetch_register(walk, UNWIND_STATUS, &status) || !(status & XPSR_THUMB) ||
        from_thread != !(status & XPSR_EXCEPTION))
        return STEP_STUCK;
    frame +=
        BASIC_FRAME + (kind & WITHOUT_FP_STATE ? 0 : FP_STATE) + (status & XPSR_PADDED ? 4 : 0);
    current->registers[ARM_SP] = (Location){KNOWN, frame};
    current->registers[ARM_LR] = (Location){KNOWN, link};
    current->address = pc & ~UINT64_C(1);
    current->interrupted = true;
    return symbols_image(walk->unwinder->symbols, current->address) ? STEP_ON : STEP_STUCK;
}

/* Moves from a RISC-V handler to what it has interrupted. Only the latest trap is on record. */
static Step cross_machine_trap(Walk *walk)
{
    Activation *current = &walk->current;
    uint64_t status;
    if (!fetch_register(walk, UNWIND_STATUS, &status) || status & MSTATUS_INTERRUPTS_ON ||
        !fetch_register(walk, UNWIND_TRAP_ADDRESS, &current->address))
        return STEP_STUCK;
    current->registers[UNWIND_TRAP_ADDRESS] = (Location){LOST, 0};
    current->interrupted = true;
    return symbols_image(walk->unwinder->symbols, current->address) ? STEP_ON : STEP_STUCK;
}

/* Pointer authentication signs in the bits that addresses do not use, however many those are. */
static uint64_t strip_signature(const Symbols *symbols, uint64_t link)
{
    bool in_upper_half = link >> 55 & 1;
    for (unsigned width = 52; width >= 32 && !symbols_image(symbols, link - 1); width--)
        link = in_upper_half ? link | UINT64_MAX << width : link & ~(UINT64_MAX << width);
    return link;
}

/* Moves to the call that comes before `link`. If there is none, that is no return address. */
static Step return_to(Walk *walk, const Code *callee, uint64_t link)
{
    Activation *current = &walk->current;
    if (is_arm(walk))
        current->decode = link & 1 ? decode_thumb : decode_a32;
    if (current->decode == decode_a64)
        link = strip_signature(walk->unwinder->symbols, link);
    uint64_t address = link & ~UINT64_C(1);
    const Image *image = symbols_image(walk->unwinder->symbols, address - 1);
    if (!image)
        return STEP_STUCK;
    Effect call = decode_before(current->decode, &image->code, address);

    /* Kernels make a task return to the start of a function. Whatever precedes that is chance. */
    const Function *next = image_function(image, address);
    bool calls_callee = call.kind == EFFECT_CALL_REGISTER ||
                        (call.kind == EFFECT_CALL && call.target == callee->function->address);
    if (next && next->address == address && !calls_callee)
        return STEP_END;
    if (!effect_calls(&call))
        return STEP_STUCK;
    current->address = address - call.size;
    current->interrupted = false;
    current->registers[callee->link] = (Location){LOST, 0};
    return STEP_ON;
}

/* At a call of that hook, makes the registers what the unwind data takes them to be. */
static void undo_push_for_hook(Walk *walk, const Code *code)
{
    Activation *current = &walk->current;
    Effect effect = code->decode(&code->image->code, current->address);
    uint64_t sp;
    if (!effect_calls_popping_hook(code, &effect) || !fetch_register(walk, code->sp, &sp))
        return;
    sp += current->interrupted ? 4 : 0; /* else the hook's own unwind data has done that */
    current->registers[code->sp] = (Location){KNOWN, sp};
    current->registers[code->link] = (Location){IN_MEMORY, sp - 4};
}

/* It only stores registers, so its caller is as good as interrupted at the call. */
static Step leave_shared_prologue(Walk *walk, const Code *code)
{
    Activation *current = &walk->current;
    uint64_t link, sp;
    int64_t allocated;
    if (!fetch_register(walk, RISCV_T0, &link) || !fetch_register(walk, code->sp, &sp) ||
        !retrace_shared_prologue(code, current->address, link, &current->address, &allocated))
        return STEP_STUCK;
    current->registers[code->sp] = (Location){KNOWN, sp + allocated};
    current->registers[RISCV_T0] = (Location){LOST, 0};
    return STEP_ON;
}

static Step step_out(Walk *walk)
{
    Code code;
    FrameRules frame;
    if (!find_code(walk, &code))
        return STEP_STUCK;
    if (is_shared_prologue(code.function))
        return leave_shared_prologue(walk, &code);
    walk->past_root |= is_root(&code);
    undo_push_for_hook(walk, &code);
    if (!find_rules(walk, &code, &frame))
        return STEP_STUCK;
    if (frame.return_register == code.link && frame.rules[code.link].kind == RULE_UNDEFINED)
        return STEP_END;

    if (!restore_registers(walk, &code, &frame))
        return STEP_STUCK;
    if (origin_of(walk->unwinder, &code) == ORIGIN_MACHINE_TRAP)
        return cross_machine_trap(walk);
    uint64_t link;
    if (!fetch_register(walk, frame.return_register, &link))
        return STEP_STUCK;
    /* What a reset or a kernel leaves in the link register, to say that there is no caller. */
    if (link == 0 || link == UINT32_MAX)
        return STEP_END;
    if (walk->unwinder->arch->m_profile && link >= EXC_RETURN)
        return cross_exception_frame(walk, link);
    return return_to(walk, &code, link);
}

static bool begin(Walk *walk, uint64_t pc)
{
    Activation *current = &walk->current;
    *current =
        (Activation){.address = pc, .interrupted = true, .decode = walk->unwinder->arch->decode};
    for (unsigned number = 0; number < UNWIND_REGISTERS; number++)
        current->registers[number] = (Location){IN_CORE, number};
    if (!is_arm(walk))
        return true;
    uint64_t status = CPSR_THUMB;
    if (!walk->unwinder->arch->m_profile && !fetch_register(walk, UNWIND_STATUS, &status))
        return false;
    current->decode = status & CPSR_THUMB ? decode_thumb : decode_a32;
    return true;
}

unsigned unwinder_walk(Unwinder *unwinder, const HaltedCore *core, uint64_t pc, uint64_t *stack,
                       bool *cut)
{
    Walk walk = {.unwinder = unwinder, .core = core};
    unsigned depth = 0;
    stack[depth++] = pc;
    Step step = begin(&walk, pc) ? step_out(&walk) : STEP_STUCK;
    for (; step == STEP_ON && depth < DEEPEST_STACK; step = step_out(&walk))
        stack[depth++] = walk.current.address;
    *cut = step == STEP_ON || (step == STEP_STUCK && !walk.past_root);
    return depth;
}
