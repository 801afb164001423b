"""Plain Procrastinate, running the benchmark's command: URL, places, command."""

import asyncio
import sys

import procrastinate


def make_app(url, command=None):
    app = procrastinate.App(connector=procrastinate.PsycopgConnector(conninfo=url))

    @app.task(name="shell")
    async def shell():
        await (await asyncio.create_subprocess_shell(command)).wait()

    return app


if __name__ == "__main__":
    url, places, command = sys.argv[1:]
    make_app(url, command).run_worker(concurrency=int(places))
