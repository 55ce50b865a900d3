"""A Hugging Face repository as a folder. This is the only module that uses the network."""

import posixpath
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Event

from huggingface_hub import HfApi, constants, errors, get_session, hf_hub_url
from huggingface_hub.utils import build_hf_headers, hf_raise_for_status, httpx  # type: ignore[attr-defined]

from memsim import __version__
from memsim.errors import InputError
from memsim.sources.models.hub_address import Address
from memsim.sources.models.imported import Cancelled
from memsim.units import KIB, MIB, format_bytes

constants.HF_HUB_DISABLE_TELEMETRY = True

_TIMEOUT_S = 15
_PIECE_BYTES = 32 * KIB
_LARGEST_RANGE = 2 * MIB
_SIGN_IN = "set HF_TOKEN or run `hf auth login`"


@dataclass(frozen=True)
class HubFolder:
    address: Address
    progress: Callable[[str], None]
    cancel: Event
    _sizes: dict[str, int] = field(default_factory=dict)

    @property
    def sizes(self) -> Mapping[str, int]:
        # Python 3.11's cached_property locks the class, so a stalled server would hold up the next import.
        if not self._sizes:
            self._sizes.update(self._list_files())
        return self._sizes

    def _list_files(self) -> dict[str, int]:
        repository, revision, *_ = self.address
        self._report(f"Listing {repository}")
        api = HfApi(library_name="memsim", library_version=__version__)
        with self._explained():
            info = api.model_info(repository, revision=revision, files_metadata=True, timeout=_TIMEOUT_S)
            return {str(each.rfilename): int(each.size or 0) for each in info.siblings or ()}

    def chunks(self, name: str) -> Generator[bytes, None, None]:
        """Ranges that double in size, each asked for only when the one before is used up."""
        url = hf_hub_url(self.address.repository, name, revision=self.address.revision)
        read, wanted = 0, _PIECE_BYTES
        while True:
            end = read + wanted
            self._report(f"Reading the header of {name}")
            # The client drops the token when a redirect leads to another host.
            with self._explained():
                headers = build_hf_headers(library_name="memsim", library_version=__version__)
            headers |= {"Range": f"bytes={read}-{end - 1}", "Accept-Encoding": "identity"}
            with self._explained(), get_session().stream("GET", url, headers=headers, timeout=_TIMEOUT_S) as reply:
                if reply.status_code == httpx.codes.RANGE_NOT_SATISFIABLE:
                    return
                hf_raise_for_status(reply)
                # A server that ignores Range sends the file from its start, until we hang up.
                is_whole = reply.status_code != httpx.codes.PARTIAL_CONTENT
                position = 0 if is_whole else read
                for piece in reply.iter_raw(_PIECE_BYTES):
                    position += len(piece)
                    if position > read:
                        yield piece[read - position :]
                        read = position
                    self._report(f"Reading the header of {name}: {format_bytes(read)}")
            if is_whole or read < end:
                return
            wanted = min(2 * wanted, _LARGEST_RANGE)

    def path(self, name: str) -> str:
        return posixpath.basename(name)

    def _report(self, step: str) -> None:
        if self.cancel.is_set():
            raise Cancelled
        self.progress(step)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        repository, revision, *_ = self.address
        try:
            yield
        except errors.GatedRepoError:
            raise InputError(f"{repository} is gated: accept its licence on its page, then {_SIGN_IN}") from None
        except errors.RepositoryNotFoundError:
            raise InputError(f"Hugging Face has no model {repository}; if it is private, {_SIGN_IN}") from None
        except errors.RevisionNotFoundError:
            raise InputError(f"{repository} has no branch, tag or commit {revision!r}") from None
        except errors.HfHubHTTPError as error:
            status = error.response.status_code
            advice = f"; {_SIGN_IN} with a token that may read it" if status in (401, 403) else ""
            answer = f"{status} {httpx.codes.get_reason_phrase(status)}"
            raise InputError(f"{constants.ENDPOINT} answered {answer} for {repository}{advice}") from None
        except errors.OfflineModeIsEnabled:
            raise InputError(f"HF_HUB_OFFLINE is set, so {repository} can't be looked up") from None
        except (httpx.LocalProtocolError, UnicodeEncodeError):  # Their messages would show the token.
            raise InputError(f"the Hugging Face token has characters that no token has; {_SIGN_IN}") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise InputError(f"can't reach {constants.ENDPOINT} ({error}); is this computer offline?") from None
        except errors.HFValidationError:
            raise InputError(f"{repository!r} is not a Hugging Face id") from None
        except (AttributeError, KeyError, TypeError, ValueError):
            raise InputError(
                f"the reply of {constants.ENDPOINT} is not Hugging Face's; is a proxy in the way?"
            ) from None
