"""`fogwatch-exporter inspect`"""

import click


@click.command()
@click.argument("bundle_name", metavar="BUNDLE")
@click.option("--json", "as_json", is_flag=True, help="Print the model's whole description as JSON instead.")
def inspect(bundle_name: str, as_json: bool) -> None:
    """Check a model, and show its training data, its skill and its gate.

    BUNDLE is a .fogmodel file or the word `starter`.
    """
    import msgspec

    from exporter.evaluation.hindcast_table import open_bundle
    from exporter.training.summary import describe_gate, describe_skill, describe_training

    bundle = open_bundle(bundle_name)
    if as_json:
        click.echo(msgspec.json.format(msgspec.json.encode(bundle.manifest)))
        return
    click.echo(f"Bundle {bundle.id}, {bundle.size_bytes / 1e6:.1f} MB: checksums and self-check passed")
    parts = (describe_training, describe_skill, describe_gate)
    click.echo("\n\n".join(describe(bundle.manifest) for describe in parts))
