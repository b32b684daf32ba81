/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The memory-mapped registers of a Cortex-M that a debugger uses. */
#pragma once

#define CPUID 0xE000ED00u
#define MVFR0 0xE000EF40u

#define NVIC_ISER 0xE000E100u
#define NVIC_ITNS 0xE000E380u /* Secure only: which interrupts are Non-secure */

#define ICSR 0xE000ED04u
#define ICSR_VECTACTIVE 0x1FFu
#define VTOR 0xE000ED08u /* reads 0 where the table cannot move */

#define AIRCR 0xE000ED0Cu
#define AIRCR_KEY 0x05FA0000u
#define AIRCR_VECTRESET (1u << 0)
#define AIRCR_SYSRESETREQ (1u << 2)
#define AIRCR_BFHFNMINS (1u << 13)

#define CCR 0xE000ED14u
#define CCR_DC (1u << 16)
#define CCR_IC (1u << 17)
#define ICIMVAU 0xE000EF58u /* invalidates a line of the instruction cache */
#define DCCMVAC 0xE000EF68u /* cleans a line of the data cache */

#define SAU_CTRL 0xE000EDD0u /* while it is 0, all memory is Secure */
#define DAUTHSTATUS 0xE000EFB8u
#define DSCSR 0xE000EE08u
#define DSCSR_BANK 3u
#define DSCSR_BANK_NON_SECURE 1u
#define DSCSR_BANK_SECURE 3u
#define DSCSR_CDSKEY (1u << 17) /* the write leaves the core's Security state alone */

/* Why the core halted. Sticky; a 1 clears. */
#define DFSR 0xE000ED30u
#define DFSR_HALTED (1u << 0)
#define DFSR_BKPT (1u << 1)
#define DFSR_DWTTRAP (1u << 2)
#define DFSR_VCATCH (1u << 3)
#define DFSR_ALL 0x3Fu
#define DFSR_NOT_REQUESTED (DFSR_ALL & ~DFSR_HALTED)

#define DHCSR 0xE000EDF0u
#define DHCSR_KEY 0xA05F0000u
#define C_DEBUGEN (1u << 0)
#define C_HALT (1u << 1)
#define C_STEP (1u << 2)
#define C_MASKINTS (1u << 3)
#define S_REGRDY (1u << 16)
#define S_HALT (1u << 17)
#define S_SLEEP (1u << 18)
#define S_LOCKUP (1u << 19)
#define S_RESET_ST (1u << 25) /* clears on read */
#define DHCSR_RUN (DHCSR_KEY | C_DEBUGEN)
#define DHCSR_HALT (DHCSR_RUN | C_HALT)

#define DCRSR 0xE000EDF4u
#define DCRSR_WRITE (1u << 16)
#define DCRDR 0xE000EDF8u

/* What DCRSR selects, after r0 to r12. */
enum {
    SELECT_SP = 13,
    SELECT_LR,
    SELECT_PC,
    SELECT_XPSR,
    SELECT_MSP,
    SELECT_PSP,
    SELECT_SPECIAL = 20, /* from the lowest byte: PRIMASK, BASEPRI, FAULTMASK, CONTROL */
    SELECT_FPSCR = 0x21,
    SELECT_S0 = 0x40,
};

#define DEMCR 0xE000EDFCu
#define DEMCR_VC_CORERESET (1u << 0)
#define DEMCR_VECTOR_CATCHES 0xFF1u
#define DEMCR_TRCENA (1u << 24)

#define ITM_BASE 0xE0000000u
#define DWT_END 0xE0002000u
#define TPIU_BASE 0xE0040000u
#define TPIU_END 0xE0041000u

#define DWT_CTRL 0xE0001000u
#define DWT_CTRL_CYCCNTENA (1u << 0)
#define DWT_CTRL_POSTPRESET_SHIFT 1
#define DWT_CTRL_POSTPRESET (0xFu << DWT_CTRL_POSTPRESET_SHIFT)
#define DWT_CTRL_POSTINIT (0xFu << 5)
#define DWT_CTRL_CYCTAP (1u << 9)
#define DWT_CTRL_SYNCTAP (3u << 10)
#define DWT_CTRL_SYNCTAP_FASTEST (1u << 10)
#define DWT_CTRL_PCSAMPLENA (1u << 12)
#define DWT_CTRL_EXCTRCENA (1u << 16)
#define DWT_CTRL_CYCEVTENA (1u << 22)
#define DWT_CTRL_NOCYCCNT (1u << 25)
#define DWT_CTRL_NOTRCPKT (1u << 27)
#define DWT_CYCCNT 0xE0001004u
#define DWT_PCSR 0xE000101Cu
#define DWT_COMP(n) (0xE0001020u + 16 * (n))
#define DWT_MASK(n) (0xE0001024u + 16 * (n))
#define DWT_FUNCTION(n) (0xE0001028u + 16 * (n))
#define DWT_FUNCTION_KIND 0xFu
#define DWT_FUNCTION_MATCHED (1u << 24) /* clears on read */
#define DWT_LAR 0xE0001FB0u
#define CORESIGHT_UNLOCK 0xC5ACCE55u

#define FP_CTRL 0xE0002000u
#define FP_CTRL_ENABLE (1u << 0)
#define FP_CTRL_KEY (1u << 1)
#define FP_COMP(n) (0xE0002008u + 4 * (n))

#define THUMB_BKPT 0xBE00u /* the low byte is free */
