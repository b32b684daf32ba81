AC_INIT([ocdprof], [0.1.0])
AC_CONFIG_SRCDIR([src/base/error.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
: "${ARFLAGS=cr}"
AC_SUBST([ARFLAGS])
AM_PROG_AR
AC_PROG_RANLIB
PKG_PROG_PKG_CONFIG

AC_ARG_ENABLE([werror],
  [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla"
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

AC_SEARCH_LIBS([sqrt], [m])
PKG_CHECK_MODULES([GLIB], [glib-2.0 >= 2.74 gio-2.0 gio-unix-2.0])
PKG_CHECK_MODULES([TELNET], [libtelnet])
PKG_CHECK_MODULES([FORMAT], [jansson libprotobuf-c zlib])

AC_CHECK_PROGS([PROTOC_C], [protoc-c])
AS_IF([test -z "$PROTOC_C"], [AC_MSG_ERROR([protoc-c is missing (Debian: protobuf-c-compiler)])])

dnl Neither Jim Tcl nor libiberty has a pkg-config file on Debian 12.
AC_CHECK_LIB([jim], [Jim_CreateInterp], [AC_SUBST([JIM_LIBS], [-ljim])],
  [AC_MSG_ERROR([Jim Tcl is missing (Debian: libjim-dev)])])
AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[#include <jim.h>]], [[_Static_assert(JIM_VERSION >= 81, "");]])],
  [], [AC_MSG_ERROR([Jim Tcl 0.81 or later is needed, with its headers (Debian: libjim-dev)])])
AC_CHECK_LIB([iberty], [cplus_demangle], [AC_SUBST([IBERTY_LIBS], [-liberty])],
  [AC_MSG_ERROR([libiberty is missing (Debian: libiberty-dev)])])

dnl OCDPROF_OPTIONAL(option, VARIABLE, pkg-config modules, what needs it)
dnl Used when found; an error only when --with-OPTION asks for it outright.
AC_DEFUN([OCDPROF_OPTIONAL], [
  AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [leave out $4])])
  found=no
  AS_IF([test "$with_$1" != no], [PKG_CHECK_MODULES([$2], [$3], [found=yes], [:])])
  AS_IF([test $found = yes], [AC_DEFINE([HAVE_$2], [1], [Build $4.])],
    [test "$with_$1" = yes], [AC_MSG_ERROR([--with-$1 needs $3])],
    [AC_MSG_NOTICE([building without $1: no $4])])
  AM_CONDITIONAL([HAVE_$2], [test $found = yes])
])
OCDPROF_OPTIONAL([libusb], [LIBUSB], [libusb-1.0], [CMSIS-DAP v2, ST-Link and J-Link probes])
OCDPROF_OPTIONAL([hidapi], [HIDAPI], [hidapi-hidraw], [CMSIS-DAP v1 probes])
AS_IF([test "$with_libusb" = no], [: "${with_libftdi=no}"])
OCDPROF_OPTIONAL([libftdi], [LIBFTDI], [libftdi1 libusb-1.0], [FTDI probes])
OCDPROF_OPTIONAL([libdw], [LIBDW], [libdw libelf], [symbols from ELF files])
OCDPROF_OPTIONAL([unicorn], [UNICORN], [unicorn >= 2 libelf], [ocdprof-sim])

AC_ARG_VAR([ARM_CC], [bare-metal Arm C compiler, for the demo firmware])
AC_CHECK_PROGS([ARM_CC], [arm-none-eabi-gcc])
AS_IF([test -z "$ARM_CC"], [AC_MSG_NOTICE([building without arm-none-eabi-gcc: no demo firmware])])
AM_CONDITIONAL([HAVE_ARM_CC], [test -n "$ARM_CC"])

AM_CONDITIONAL([NATIVE_BUILD], [test "$cross_compiling" != yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
