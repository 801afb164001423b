"""`make guest`: boot a fresh guest with the working tree installed, or connect to one's port."""

import argparse
import os
import select
import signal
import socket
import sys
import termios
import tty
from contextlib import closing, suppress

import pytest

from system.guest import image
from system.guest.machine import LOGIN_PORTS, Guest
from system.guest.port import Port
from system.guest.shell import Shell

LEAVE = b"\x1d"  # Ctrl-]


def main():
    parser = argparse.ArgumentParser(prog="make guest ARGS=", description=__doc__)
    parser.add_argument("socket", nargs="?", help="connect this terminal to a running guest")
    parser.add_argument("command", nargs="?", help="run this in the shell there, and exit")
    options = parser.parse_args()
    if options.command:
        status, out, err = Shell(Port(options.socket)).run(options.command)
        for text, file in ((out, sys.stdout), (err, sys.stderr)):
            print(text, end="\n" if text else "", file=file)
        sys.exit(status)
    elif options.socket:
        attach(options.socket)
    else:
        boot()


def boot():
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), closing(Guest(image.build())) as guest:
        guest.boot().disconnect()
        print(f"A root shell: make guest ARGS={guest.folder}/root")
        for name in LOGIN_PORTS:
            print(f"A login:      make guest ARGS={guest.folder}/{name}")
        print("Log in as ann, with the password ann. Ctrl-C here discards the guest.", flush=True)
        signal.pause()


def attach(path):
    print("Press Enter for a prompt, and Ctrl-] to leave.")
    with socket.socket(socket.AF_UNIX) as port:
        port.connect(path)
        before = termios.tcgetattr(0)
        tty.setraw(0)
        try:
            while True:
                if port in select.select([0, port], [], [])[0]:
                    if not os.write(1, port.recv(65536)):
                        return
                elif (typed := os.read(0, 4096)) and LEAVE not in typed:
                    port.sendall(typed)
                else:
                    return
        finally:
            termios.tcsetattr(0, termios.TCSADRAIN, before)


try:
    main()
except pytest.skip.Exception as reason:
    sys.exit(f"There can be no guest here: {reason}.")
