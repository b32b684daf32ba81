/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A model's descriptors (USB 2.0 chapter 9, HID 1.11 chapter 6). Each call appends to `out`. */
#pragma once

#include "sim/usb/model.h"

bool usb_is_hid(const UsbModel *model);

void usb_describe_device(const UsbModel *model, GByteArray *out);

/* With all interfaces and endpoints. */
void usb_describe_configuration(const UsbModel *model, GByteArray *out);

void usb_describe_reports(const UsbModel *model, GByteArray *out);

/* Answers GET_DESCRIPTOR. False if there is no such descriptor. */
bool usb_describe(const UsbModel *model, const UsbSetup *setup, GByteArray *out);
