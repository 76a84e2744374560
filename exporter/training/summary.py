"""A bundle described in plain text."""

from datetime import UTC, datetime

from edge.nowcast.model.manifest import Manifest, TargetModel

BASIS_WORDS = {"mor_m": "MOR", "visibility_m": "reported visibility", "rvr_m": "RVR"}
_MOST_LISTED = 8
_GROUP_WORDS = {"taf": "the TAF", "guidance": "a weather model"}


def date_of(time_s: float) -> str:
    return f"{datetime.fromtimestamp(time_s, UTC):%Y-%m-%d}"


def _published(manifest: Manifest) -> list[TargetModel]:
    return [target for target in manifest.targets if target.event in manifest.events]


def _source(manifest: Manifest, target: TargetModel) -> str:
    """`derived` where other events were learned at the target's lead, and it was not."""
    alike = (other for other in manifest.targets if other.lead_min == target.lead_min)
    derived = not manifest.has_learned(target) and any(map(manifest.has_learned, alike))
    return "derived" if derived else target.source


def describe_training(manifest: Manifest) -> str:
    resolution = manifest.resolution
    settings = "".join(f", {name}={value}" for name, value in manifest.settings.items())
    lines = [
        f"Model {manifest.name}: method {manifest.method}{settings}, seed {manifest.seed}",
        f"Uses {BASIS_WORDS[resolution.basis]} up to {resolution.cap_m:.0f} m, "
        f"every {resolution.cadence_min} min, and temperature to {resolution.temperature_step_c:.2g} °C",
    ]
    if manifest.own_leads_min:
        lines.append(
            f"The site's own data support leads of {', '.join(map(str, manifest.own_leads_min))} min"
        )
    others = [
        *(f"neighbour {station}" for station in manifest.neighbours),
        *(words for group, words in _GROUP_WORDS.items() if group in manifest.input_groups),
    ]
    if others:
        lines.append(f"Also uses, where the box has them: {', '.join(others)}")
    own = [source for source in manifest.sources if not source.through_starter]
    if len(own) > _MOST_LISTED:
        lines.append(f"Trained on {len(own)} archives, which `inspect --json` lists")
    else:
        lines += [
            f"Trained on {source.name} ({source.latitude:.2f}, {source.longitude:.2f}): "
            f"{source.rows:,} rows from {date_of(source.first_s)} to {date_of(source.last_s)}"
            for source in own
        ]
    if inherited := len(manifest.sources) - len(own):
        lines.append(f"It has also learned from {inherited} archives of other places, through the starter")
    return "\n".join(lines)


def describe_skill(manifest: Manifest) -> str:
    width = max(13, *map(len, manifest.events))
    lines = [
        "The scores are from periods left out of training. Skill is Brier skill over a Markov chain.",
        f"{'event':<{width}}{'lead':>5}  {'from':<8}{'yes at':>7}"
        f"{'events':>8}{'skill':>8}{'CSI':>7}{'persistence':>13}",
    ]
    for target in _published(manifest):
        source = _source(manifest, target)
        yes_at = "" if source == "derived" else f"{target.threshold:.2f}"
        line = f"{target.event:<{width}}{target.lead_min:>5}  {source:<8}{yes_at:>7}"
        if skill := target.skill:
            line += (
                f"{skill.events:>8}{skill.brier_skill:>8.3f}{skill.csi:>7.3f}{skill.csi_persistence:>13.3f}"
            )
        else:
            line += "  not measured here"
        lines.append(line)
    return "\n".join(lines)


def describe_gate(manifest: Manifest) -> str:
    width = max(13, *map(len, manifest.events))
    lines = ["The gate decides a case, and gives the rate that was measured in training, when:"]
    for target in _published(manifest):
        rule = f"{target.gate} (rate {target.gate.rate:.3%})" if target.gate else "never"
        lines.append(f"{target.event:<{width}}{target.lead_min:>5}  {rule}")
    return "\n".join(lines)
