"""Asking the installed command about the scheduler's health."""

import time

from support.waiting import wait_for


def faults(product):
    return [each["kind"] for each in product.json("status", status=None)["problems"]]


def wait_for_faults(product, *kinds):
    def has_them():
        time.sleep(0.5)  # Most of the wait is for a time limit, and each command costs CPU.
        return faults(product) == list(kinds)

    wait_for(has_them, f"the faults {kinds}", deadline=30)
