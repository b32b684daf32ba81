/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A debug probe. It is configured first and opened later, and may be opened again after a close.
 * The adapter_* functions take the adapter's lock; callers of the level tables hold it themselves.
 */
#pragma once

#include "adapter/batch.h"
#include "adapter/clocks.h"
#include "base/error.h"
#include "link/lock.h"
#include "link/usb_device.h"

typedef struct Adapter Adapter;

typedef enum {
    TRANSPORT_SWD,
    TRANSPORT_JTAG,
} Transport;

/* Bits on the wire. */
typedef struct {
    void (*submit)(Adapter *adapter, Clocks *clocks);
    bool (*collect)(Adapter *adapter, Clocks *clocks, GError **error);
} ClockLevel;

/* Debug-port transfers (adapter/transfer.h), for a probe that deals with WAIT and posted reads. */
typedef struct {
    /* JTAG: later transfers go to TAP `index`. TAP 0 is the nearest to TDO. */
    bool (*select_tap)(Adapter *adapter, const uint8_t *ir_lengths, unsigned count, unsigned index,
                       GError **error);
    void (*submit)(Adapter *adapter, Batch *batch);
    bool (*collect)(Adapter *adapter, Batch *batch, GError **error);
} TransferLevel;

/* Memory behind a MEM-AP, for a probe that runs the debug port by itself. */
typedef struct {
    /* Wakes and powers the debug port, also to start afresh after an error. */
    bool (*connect)(Adapter *adapter, uint32_t *dp_id, GError **error);
    /* `csw` has the bus attributes only, without size and increment. */
    void (*submit)(Adapter *adapter, unsigned ap, uint32_t csw, Batch *batch);
    bool (*collect)(Adapter *adapter, Batch *batch, GError **error);
    /* Measures one single read within a batch, firmware included. Nothing may be in flight. */
    bool (*time_access)(Adapter *adapter, unsigned ap, uint32_t csw, uint32_t address,
                        Nanoseconds *duration, GError **error);
} MemoryLevel;

typedef struct {
    size_t buffer_size;
    double bytes_per_second; /* that the link to the host can be trusted with */
} SwoLimits;

#define SWO_STOPPED_TEXT "the probe has stopped receiving SWO"

/* A UART on the SWO pin: open, set_baud, start. Nothing may be in flight at the other levels. */
typedef struct {
    bool (*check)(const Adapter *adapter, GError **error); /* that this very probe has one */
    bool (*open)(Adapter *adapter, SwoLimits *limits, GError **error);
    /* *actual is the nearest that the probe can do, or 0. */
    bool (*set_baud)(Adapter *adapter, unsigned wanted, unsigned *actual, GError **error);
    bool (*start)(Adapter *adapter, GError **error);
    /* Appends what has come. *overrun says that bytes were lost, most likely after these. */
    bool (*read)(Adapter *adapter, GByteArray *bytes, bool *overrun, GError **error);
    bool (*close)(Adapter *adapter, GError **error);
} SwoLevel;

/* A configuration command. Tables of them end with an empty row. */
typedef struct {
    const char *name; /* what follows the group's name; may be several words */
    const char *usage;
    const char *help;
    unsigned min_words, max_words;
    /* `words` ends with NULL. */
    bool (*set)(Adapter *adapter, const char *const *words, GError **error);
} AdapterSetting;

typedef struct {
    const char *name;
    const char *const *transports;  /* as `transport select` spells them; the default first */
    const AdapterSetting *settings; /* the commands `NAME SETTING ...` */
    const UsbKind *usb_kind;        /* optional: the devices that `adapter list` gives it */
    size_t size;                    /* of the driver's object, which starts with an Adapter */

    void (*init)(Adapter *adapter);     /* optional: default settings */
    void (*finalize)(Adapter *adapter); /* optional: frees the settings */
    bool (*open)(Adapter *adapter, GError **error);
    void (*close)(Adapter *adapter); /* also follows a failed open */
    /* Optional. Sets clock_hz to what the probe is believed to make of the request. */
    bool (*set_speed)(Adapter *adapter, unsigned khz, GError **error);
    /* True asserts a line. ERROR_UNSUPPORTED if asked to assert one that the probe lacks. */
    bool (*set_reset)(Adapter *adapter, bool srst, bool trst, GError **error);
    /* Optional. What the probe knows of a silent chip, such as no power; NULL if nothing. */
    char *(*explain_silence)(Adapter *adapter);

    /* The levels that the probe speaks. Shared code in port/ builds those above. */
    const ClockLevel *clocks;
    const TransferLevel *transfers;
    const MemoryLevel *memory;
    const SwoLevel *swo;
} AdapterDriver;

/* What the link to the chip can do. The driver's open sets those that apply. */
typedef struct {
    Nanoseconds frame;        /* work starts only on multiples of this; 0 if at any time */
    unsigned max_batch_reads; /* with more, the probe idles while the host decodes; 0 if no limit */
    bool unbatched;           /* every access of a batch costs a round trip */
    /* Repeated reads are a command of their own: an access before or among them costs a round trip.
     */
    bool streams_reads;
    bool slow_accesses; /* a single memory access takes three transfers on the wire, not one */
    bool checks_guards; /* its transfers take ACCESS_GUARD */
} LinkTraits;

struct Adapter {
    const AdapterDriver *driver;
    LinkLock *lock;

    /* Settings. */
    Transport transport;
    unsigned speed_khz;
    UsbFilter usb;
    bool srst_push_pull, trst_open_drain;

    /* State. */
    bool is_open;
    unsigned openings; /* tells those who cache the probe's state that it has started afresh */
    bool srst, trst;   /* asserted */
    unsigned clock_hz;
    LinkTraits traits;
    /* Of several ports on the wire, the one that is selected; NULL if unknown. Only compared. */
    const void *addressed_port;
    const void *last_mem_ap; /* whose CSW and TAR were the last to be set; likewise */
};

/* Ends with NULL. */
extern const AdapterDriver *const adapter_drivers[];

/* The commands `adapter SETTING ...`, which every driver has. */
extern const AdapterSetting adapter_settings[];

Adapter *adapter_new(const char *driver_name, GError **error);
void adapter_free(Adapter *adapter); /* closes it first */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Adapter, adapter_free)

/* False for another GDB server, which keeps its probe to itself. */
static inline bool adapter_has_wire(const Adapter *adapter)
{
    return adapter->driver->clocks || adapter->driver->transfers || adapter->driver->memory;
}

/* Does nothing if it is open. Leaves SRST and TRST as `srst` and `trst` say. */
bool adapter_open(Adapter *adapter, GError **error);
void adapter_close(Adapter *adapter);

/* Before the adapter is open, these two only record the wish. */
bool adapter_set_speed(Adapter *adapter, unsigned khz, GError **error);
bool adapter_set_reset(Adapter *adapter, bool srst, bool trst, GError **error);

/* Submits and collects. ERROR_UNSUPPORTED if the probe gives no access to the wire. */
bool adapter_run_clocks(Adapter *adapter, Clocks *clocks, GError **error);

/* The steps of SwoLevel. Call the others only once the check has passed, with the lock held. */
bool adapter_swo_check(const Adapter *adapter, GError **error);
bool adapter_swo_open(Adapter *adapter, SwoLimits *limits, GError **error);
bool adapter_swo_set_baud(Adapter *adapter, unsigned wanted, unsigned *actual, GError **error);
bool adapter_swo_start(Adapter *adapter, GError **error);
bool adapter_swo_read(Adapter *adapter, GByteArray *bytes, bool *overrun, GError **error);
bool adapter_swo_close(Adapter *adapter, GError **error);

/* What to try when the chip does not answer. */
char *adapter_explain_silence(Adapter *adapter);

/* How many cycles fill `duration`. */
size_t adapter_cycles_in(const Adapter *adapter, Nanoseconds duration);

/* For a driver's explain_silence, given what the probe measures on its reference pin. */
char *adapter_explain_voltage(unsigned millivolts);

/* Settings that some drivers also have under a name of their own. */
bool adapter_set_usb_product(Adapter *adapter, const char *const *words, GError **error);
bool adapter_set_usb_ids(Adapter *adapter, const char *const *words, GError **error);
#define ADAPTER_SETTING_USB_IDS(name)                                                              \
    {name,     "VID PID [VID PID]...", "Uses a probe with one of these USB IDs.", 2,               \
     UINT_MAX, adapter_set_usb_ids}

/* Replaces a setting's text with a copy of `text`. Returns true, for a setter to pass on. */
bool adapter_set_text(char **setting, const char *text);
