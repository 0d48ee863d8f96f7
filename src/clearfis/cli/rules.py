from clearfis.cli import options


def command(model: options.Model) -> None:
    """Print a model's rules and terms."""
    from clearfis.workflow.loading import load

    print(load(model))
