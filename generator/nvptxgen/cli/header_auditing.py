"""What `audit --headers` makes of its options."""

from argparse import Namespace
from functools import partial

from nvptxgen.audit.compiler import KnownVersions
from nvptxgen.audit.headers import HeaderAudit, audit_headers
from nvptxgen.cli.auditing import newer_versions
from nvptxgen.cli.common import load_model
from nvptxgen.cli.running import with_progress
from nvptxgen.headers.compilers import Clang
from nvptxgen.headers.run import HeaderSurvey, chosen_sms
from nvptxgen.loader.selection import NO_ENTRIES
from nvptxgen.model.errors import UserError
from nvptxgen.toolchain.sdk import Sdk
from nvptxgen.toolchain.tools import Tools

_OF_HEADERS = {"cuda_path": "--cuda-path", "gpu_arch": "--gpu-arch", "include": "-I"}
_OF_BUILTINS = {name: f"--{name}" for name in ("table", "intrinsics", "mlir", "changed", "ptxas")}


def refuse_mixed_options(args: Namespace) -> None:
    others, verb = (_OF_BUILTINS, "does not go with") if args.headers else (_OF_HEADERS, "needs")
    for name, option in others.items():
        if getattr(args, name):
            raise UserError(f"{option} {verb} --headers")


def run_header_audit(args: Namespace, tools: Tools) -> HeaderAudit:
    for folder in args.include:
        if not folder.is_dir():
            raise UserError(f"-I {folder}: there is no such folder")
    sdk = Sdk.find(tools.cuda_path)
    newer = newer_versions(args, tools, KnownVersions.ask(tools))
    model = load_model(args, tools.clang.release, newer, only=NO_ENTRIES)
    rules = model.header_rules
    # Clang's math headers compile only as system headers.
    flags = tuple(f"-isystem{folder.absolute()}" for folder in args.include)
    surveys = [
        HeaderSurvey(Clang(tools, sdk, sm, flags), rules, model.encodings, args.exhaustive)
        for sm in chosen_sms(tools, sdk, args.gpu_arch, exhaustive=args.exhaustive)
    ]
    run_all = partial(with_progress, jobs=tools.jobs)
    return audit_headers(surveys, model.release, args.patterns, run_all)
