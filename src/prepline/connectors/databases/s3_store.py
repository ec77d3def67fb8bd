"""S3-compatible storage. Only the keys that the connection names are used, never any found."""

import os
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from prepline.connectors.databases.connections import S3, secret, without_secrets
from prepline.connectors.readers.formats import DELTA_LOG
from prepline.engines.jobs import current_job
from prepline.errors import PreplineError, missing_extra

try:
    import boto3
    import botocore
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError
except ImportError:
    raise missing_extra("s3", "An S3 connection") from None

_BYTES_AT_ONCE = 2**20
_SESSION_LOCK = threading.Lock()


@cache
def _session() -> Any:
    """Shared, as it is slow to load. Each client is given its own keys."""
    return boto3.session.Session()


@dataclass(frozen=True)
class Address:
    bucket: str
    key: str

    @classmethod
    def of(cls, url: str) -> "Address":
        bucket, _, key = url.partition("://")[2].partition("/")
        if not bucket or ":" in bucket or "@" in bucket:
            raise PreplineError(
                "this should be like s3://bucket/folder/file.csv, with no key or password in it.",
                setting="path",
            )
        if {".", ".."}.intersection(key.split("/")):
            raise PreplineError(f'"{url}" has . or .. in it. Spell it in full.', setting="path")
        return cls(bucket, key)

    def __str__(self) -> str:
        return f"s3://{self.bucket}/{self.key}"


class Store:
    def __init__(self, name: str, settings: S3) -> None:
        self.name, self.settings = name, settings
        variables = {
            "aws_access_key_id": ("access_key_env", settings.access_key_env),
            "aws_secret_access_key": ("secret_key_env", settings.secret_key_env),
            "aws_session_token": ("session_token_env", settings.session_token_env),
        }
        self.keys = {
            option: secret(name, setting, variable)
            for option, (setting, variable) in variables.items()
            if variable and not settings.anonymous
        }

    def __reduce__(self) -> tuple[Any, ...]:
        """Another machine takes the keys from its own environment."""
        return Store, (self.name, self.settings)

    @cached_property
    def _client(self) -> Any:
        settings = self.settings
        config = Config(
            signature_version=botocore.UNSIGNED if settings.anonymous else "s3v4",
            connect_timeout=settings.timeout,
            read_timeout=max(settings.timeout, 60),
            retries={"mode": "standard", "total_max_attempts": 2},
            defaults_mode="legacy",  # "auto" would ask the cloud's metadata service
            ignore_configured_endpoint_urls=True,
            request_checksum_calculation="when_required",  # not every store takes the newer ones
            s3={"addressing_style": "path" if settings.endpoint else "auto"},
        )
        with _SESSION_LOCK:
            return _session().client(
                "s3", settings.region, endpoint_url=settings.endpoint, config=config, **self.keys
            )

    @property
    def delta_options(self) -> dict[str, str]:
        settings = self.settings
        options = self.keys | {"aws_region": settings.region, "aws_conditional_put": "etag"}
        options["aws_endpoint_url"] = (
            settings.endpoint or f"https://s3.{settings.region}.amazonaws.com"
        )
        options["aws_allow_http"] = str(options["aws_endpoint_url"].startswith("http:")).lower()
        if settings.anonymous:  # with keys, even unused ones, it looks for no others
            unused = dict.fromkeys(("aws_access_key_id", "aws_secret_access_key"), "anonymous")
            options |= unused | {"aws_skip_signature": "true"}
        return options

    @contextmanager
    def _explaining(self, address: Address) -> Iterator[None]:
        try:
            yield
        except ClientError as error:
            code = error.response.get("Error", {}).get("Code")
            if code in ("PreconditionFailed", "ConditionalRequestConflict", "412"):
                raise changed_meanwhile(address) from None
            if code == "NoSuchBucket":
                cause = f'there is no bucket "{address.bucket}"'
            else:
                cause = without_secrets(error, self.keys.values())
            raise self._failure(address, cause) from None
        except (BotoCoreError, OSError, ValueError) as error:
            raise self._failure(address, without_secrets(error, self.keys.values())) from None

    def _failure(self, address: Address, cause: str) -> PreplineError:
        return PreplineError(
            f'cannot reach "{address}": {cause}. Check the path, and the connection "{self.name}".'
        )

    def version(self, address: Address) -> str | None:
        """The object's ETag, or None if there is no such object."""
        with self._explaining(address):
            try:
                return str(self._client.head_object(Bucket=address.bucket, Key=address.key)["ETag"])
            except ClientError as error:
                if error.response["ResponseMetadata"]["HTTPStatusCode"] == 404:
                    return None
                raise

    def listing(self, prefix: Address, most: int | None = None) -> dict[str, str]:
        """Each key that starts like this, with its ETag."""
        with self._explaining(prefix):
            pages = self._client.get_paginator("list_objects_v2").paginate(
                Bucket=prefix.bucket, Prefix=prefix.key, PaginationConfig={"MaxItems": most}
            )
            return {item["Key"]: item["ETag"] for p in pages for item in p.get("Contents", ())}

    def has_delta_log(self, folder: Address) -> bool:
        log = f"{folder.key.rstrip('/')}/{DELTA_LOG}/".lstrip("/")
        return bool(self.listing(Address(folder.bucket, log), most=1))

    def download(self, address: Address, version: str, to: Path) -> None:
        job, partial = current_job(), to.with_name(os.urandom(8).hex())
        with self._explaining(address):
            to.parent.mkdir(parents=True, exist_ok=True)
            found = self._client.get_object(Bucket=address.bucket, Key=address.key, IfMatch=version)
            try:
                with closing(found["Body"]) as body, partial.open("wb") as file:
                    for block in body.iter_chunks(_BYTES_AT_ONCE):
                        job.check()
                        file.write(block)
                partial.replace(to)
            finally:
                partial.unlink(missing_ok=True)

    def upload(self, file: Path, address: Address, replaces: str | None) -> None:
        """The store itself refuses it, if the object is no longer the version that it replaces."""
        condition = {"IfMatch": replaces} if replaces else {"IfNoneMatch": "*"}
        with self._explaining(address), file.open("rb") as body:
            self._client.put_object(Bucket=address.bucket, Key=address.key, Body=body, **condition)


def changed_meanwhile(address: Address) -> PreplineError:
    return PreplineError(f'"{address}" was changed by something else meanwhile. Run again.')
