/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a probe answers. The first byte chooses the driver and the transport. */
#include "stand_ins/stand_ins.h"

typedef struct {
    const char *driver;
    const char *settings[3][2];
} Kind;

static const Kind kinds[] = {
    {"cmsis-dap", {{"backend", "usb_bulk"}}},
    {"cmsis-dap", {{"backend", "tcp"}, {"tcp host", "fuzzer"}}},
    {"st-link", {{0}}},
    {"ftdi", {{"vid_pid", "1 1"}, {"layout_init", "8 11"}, {"layout_signal", "SWD_EN -data 0"}}},
    {"remote_bitbang", {{"port", "1"}}},
};

static void use_memory(MemAp *ap)
{
    g_autoptr(Batch) batch = batch_new();
    batch_repeat(batch, ACCESS_SAMPLE, 0x1000, 20);
    batch_pause(batch, MICROSECOND);
    batch_write(batch, 0x2000, 1);
    batch_read(batch, 0x2004);
    if (mem_ap_run(ap, batch, NULL))
        g_assert(batch->words->len == batch->reads);
    g_assert(batch->words->len <= batch->reads);

    uint8_t bytes[11] = {0};
    mem_ap_read(ap, 0x3FD, 4, bytes, sizeof bytes, NULL);
    mem_ap_write(ap, 0x3FD, 4, bytes, sizeof bytes, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (size == 0)
        return 0;
    const Kind *kind = &kinds[bytes[0] / 2 % G_N_ELEMENTS(kinds)];
    wire_load(bytes + 1, size - 1);

    g_autoptr(Adapter) adapter = adapter_new(kind->driver, NULL);
    adapter->transport = bytes[0] % 2 ? TRANSPORT_JTAG : TRANSPORT_SWD;
    for (size_t i = 0; i < G_N_ELEMENTS(kind->settings) && kind->settings[i][0]; i++)
        adapter_configure(adapter, kind->settings[i][0], kind->settings[i][1]);
    JtagChain *chain = jtag_chain_new();
    chain->adapter = adapter;
    Dap *dap = dap_new("dap", jtag_chain_add(chain, "chip.cpu"));
    if (dap_connect(dap, NULL) && mem_ap_examine(mem_ap_get(dap, 0), NULL))
        use_memory(mem_ap_get(dap, 0));
    dap_disconnect(dap);
    dap_free(dap);
    jtag_chain_free(chain);
    return 0;
}
