"""The application: all routes, behind one middleware that authenticates requests."""

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

import cronwise
from cronwise.core.errors import CronwiseError
from cronwise.web import feeds
from cronwise.web.api import backfills, jobs, logs, overview, runs
from cronwise.web.api.common import API_DEFAULTS
from cronwise.web.common.errors import Json, error_response
from cronwise.web.common.site import Site
from cronwise.web.middleware import AuthMiddleware
from cronwise.web.pages import actions, details, editing, flows, lists, login, slot_runs, week, zone
from cronwise.web.pages import backfills as backfill_pages


def create_app(site: Site) -> FastAPI:
    app = FastAPI(
        title="cronwise",
        version=cronwise.__version__,
        openapi_url="/api/v1/openapi.json",
        docs_url=None,  # These two load their scripts from other hosts.
        redoc_url=None,
        redirect_slashes=False,
        default_response_class=Json,
        generate_unique_id_function=lambda route: route.name,
    )
    for part in (jobs, runs, logs, backfills, overview):
        app.include_router(part.routes, prefix="/api/v1", **API_DEFAULTS)
    app.include_router(feeds.routes, **API_DEFAULTS)
    app.include_router(feeds.open_routes)
    for part in (
        login,
        zone,
        lists,
        details,
        flows,
        backfill_pages,
        slot_runs,
        week,
        editing,
        actions,
    ):
        app.include_router(part.routes, include_in_schema=False)
    for kind in (CronwiseError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, error_response)
    app.add_middleware(AuthMiddleware, site=site)
    return app
