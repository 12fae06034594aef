"""`webmcp run`."""

import math
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from webmcp_sdk._core.errors import CannotRun


def command(
    model: Annotated[
        str, Option(metavar="PROVIDER:NAME", help="The provider is openai, openai-chat, anthropic or google.")
    ],
    sites: Annotated[
        list[str] | None, Argument(metavar="[SITE]...", help="Golden sites. Default: all.")
    ] = None,
    interface: Annotated[
        Literal["webmcp", "structure", "screenshot"],
        Option(help="The site's tools, its accessibility tree, or pictures of it."),
    ] = "webmcp",
    base_url: Annotated[str | None, Option(help="The model's server, if not the provider's own.")] = None,
    task: Annotated[list[str] | None, Option(metavar="ID", help="Run only this task. Repeatable.")] = None,
    url: Annotated[str | None, Option(help="Use this running site instead of the golden ones.")] = None,
    tasks: Annotated[Path | None, Option(metavar="FILE", help="The task file for --url.")] = None,
    sign_in: Annotated[
        Path | None,
        Option(metavar="FILE", help="With --url: start from this saved sign-in."),
    ] = None,
    seed: Annotated[int, Option(help="Vary the golden sites' facts.")] = 0,
    scale: Annotated[int, Option(min=1, help="Multiply the golden sites' records.")] = 1,
    attempts: Annotated[int, Option(min=1, help="For each task. A majority solves it.")] = 3,
    turns: Annotated[
        int | None, Option(min=1, help="For each attempt, in place of its task's budget.")
    ] = None,
    time_cap: Annotated[float, Option(min=1, metavar="SECONDS", help="For each attempt.")] = 600,
    budget: Annotated[float | None, Option(min=0, metavar="USD", help="Stop the run at this cost.")] = None,
    prices: Annotated[
        str | None,
        Option(metavar="IN,OUT[,READ[,WRITE]]", help="USD for a million tokens. Default: the list prices."),
    ] = None,
    temperature: Annotated[float | None, Option(min=0, help="Default: the provider's.")] = None,
    max_tokens: Annotated[int, Option(min=1, help="For each reply, its thinking included.")] = 4096,
    label: Annotated[str | None, Option(help="The run's name on a board. Default: the model.")] = None,
    out: Annotated[Path | None, Option(help="The run file. Default: runs/NAME-INTERFACE.jsonl.")] = None,
    resume: Annotated[bool, Option("--resume", help="Make the attempts that the run file lacks.")] = False,
) -> None:
    """Run tasks with a language model, and judge them as `conformance` does."""
    if not all(map(find_spec, ("playwright", "pydantic_ai"))):
        raise CannotRun(
            'The agents extra is not installed: run pip install "genai-prices>=0.4" "playwright>=1.66" '
            '"pydantic-ai-slim[anthropic,google,openai]>=2.82".'
        )
    if not all(math.isfinite(number or 0) for number in (time_cap, budget, temperature)):
        raise CannotRun("--time-cap, --budget and --temperature take ordinary numbers, not inf or nan.")
    from webmcp_sdk._toolkit import units
    from webmcp_sdk._toolkit.agents import providers
    from webmcp_sdk._toolkit.agents.plan import Plan
    from webmcp_sdk._toolkit.agents.session import carry_out
    from webmcp_sdk._toolkit.board import terminal
    from webmcp_sdk._toolkit.board.standings import standings
    from webmcp_sdk._toolkit.conformance.suite import Options

    client = providers.connect(model, base_url)
    plan = Plan(
        where=Options(
            sites or [],
            task or [],
            url,
            tasks,
            seed=seed,
            scale=scale,
            no_webmcp=interface != "webmcp",
            sign_in=sign_in,
        ),
        model=model,
        base_url=base_url,
        interface=interface,
        settings=providers.settings(model, max_tokens, temperature),
        prices=providers.given_prices(prices) if prices else providers.list_prices(model),
        attempts=attempts,
        turns=turns,
        time_cap=time_cap,
        budget=budget,
        label=label,
        out=out,
        resume=resume,
    )
    try:
        run, stop = carry_out(plan, client)
    except KeyboardInterrupt:
        raise CannotRun(f"Interrupted: repeat the command with --resume to continue {plan.path}.") from None
    board = standings([run], "absolute")
    terminal.show(board)
    print(
        f"Cost of all reported usage: {units.dollars(run.spent())}. Compare runs: webmcp board {run.path} ..."
    )
    if stop:
        raise CannotRun(f"{stop}, and repeat the command with --resume.")
    total = board.rows[0].figures
    raise typer.Exit(0 if total.solved == total.tasks else 1)
