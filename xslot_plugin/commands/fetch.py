"""Download a public data set, vectors or a dictionary into data/, and show its licence.

Files that are there already are kept.

Example:
  allennlp xslot fetch schuster
"""

import argparse
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from urllib.parse import urlsplit

import requests
from allennlp.common import Tqdm

from xslot.errors import UserError
from xslot.files.atomic import atomic_write
from xslot.files.licences import record_licence
from xslot_plugin.commands.catalogue import CATALOGUE, Download
from xslot_plugin.commands.outputs import add_force

_TIMEOUT_SECONDS = 30


class DownloadError(Exception):
    pass


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", choices=CATALOGUE, metavar="NAME", help=", ".join(CATALOGUE))
    parser.add_argument("--into", type=Path, default=Path("data"), help="the data folder")
    parser.add_argument("--mirror", metavar="URL", help="a server that has the same paths")
    add_force(parser)


def run(args: argparse.Namespace) -> None:
    resource = CATALOGUE[args.name]
    print(f"Licence of {args.name}: {resource.licence}", flush=True)
    for download in resource.downloads:
        if isinstance(download.target, str) and _is_kept(args.into / download.target, args):
            continue
        failures = []
        for url in download.urls:
            address = f"{args.mirror.rstrip('/')}{urlsplit(url).path}" if args.mirror else url
            try:
                for path in _fetch(address, download, args):
                    record_licence(path, {"source": url, "licence": resource.licence})
                    print(f"Wrote {path}")
                break
            except DownloadError as error:
                failures.append(f"{address}: {error}")
        else:
            raise UserError("\n".join([f"{args.name} could not be downloaded.", *failures]))


def _is_kept(path: Path, args: argparse.Namespace) -> bool:
    if kept := path.exists() and not args.force:
        print(f"Kept {path}, which exists. Add --force to replace it.")
    return kept


def _fetch(url: str, download: Download, args: argparse.Namespace) -> Iterator[Path]:
    if isinstance(download.target, str):
        with _new_file(args.into / download.target) as file:
            _download(url, file)
        yield args.into / download.target
        return
    try:
        args.into.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=args.into) as packed:
            _download(url, packed)
            packed.seek(0)
            is_expected = False
            for name, member in download.parts(packed):
                if target := download.target(name):
                    is_expected = True
                    if not _is_kept(args.into / target, args):
                        with _new_file(args.into / target) as file:
                            shutil.copyfileobj(member, file)
                        yield args.into / target
            if not is_expected:
                raise DownloadError("the answer holds none of the expected files")
    except (zipfile.BadZipFile, tarfile.TarError, EOFError, ValueError, TypeError) as error:
        raise DownloadError(f"the answer is not the expected file ({error})") from error
    except OSError as error:
        raise UserError(f"{args.into}: could not be written ({error}).") from error


@contextmanager
def _new_file(path: Path) -> Iterator[IO[bytes]]:
    with atomic_write(path) as draft, draft.open("wb") as file:
        yield file


def _download(url: str, file: IO[bytes]) -> None:
    try:
        with requests.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as response:
            if not response.ok:
                raise DownloadError(f"the server answered {response.status_code} {response.reason}")
            if response.headers.get("Content-Type", "").startswith("text/html"):
                raise DownloadError("the server sent a web page, not the file")
            total = int(response.headers.get("Content-Length", 0)) or None
            name = url.rpartition("/")[2]
            with Tqdm.tqdm(total=total, unit="B", unit_scale=True, desc=name) as progress:
                for block in response.iter_content(1 << 20):
                    progress.update(file.write(block))
    except requests.exceptions.SSLError as error:
        raise DownloadError(
            f"its certificate was not accepted ({_root_cause(error)}). If your network has its own "
            "authority, name that one's file in REQUESTS_CA_BUNDLE"
        ) from error
    except requests.exceptions.ProxyError as error:
        raise DownloadError(
            f"the proxy failed ({_root_cause(error)}). Check HTTPS_PROXY and HTTP_PROXY"
        ) from error
    except (requests.ConnectionError, requests.Timeout) as error:
        raise DownloadError("the server could not be reached. Are you offline?") from error
    except requests.RequestException as error:
        raise DownloadError(f"the download broke off ({error})") from error


def _root_cause(error: BaseException) -> BaseException:
    earlier = error.__cause__ or error.__context__
    return error if earlier is None else _root_cause(earlier)
