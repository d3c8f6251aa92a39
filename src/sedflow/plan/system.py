"""The jobs from a system's trained networks to its events and its detector."""

from functools import cache, cached_property
from importlib.metadata import version

from sedflow.config.schema import Study
from sedflow.core.errors import UserError
from sedflow.datasets.manifest import STRONG, TRAINING_PARTS
from sedflow.decoding.settings import SegmentDecoder, ThresholdDecoder, TunedDecoder
from sedflow.engine.jobs import Job
from sedflow.plan.dataset import by_content
from sedflow.plan.training import MemberPlan, TrainingPlan, members_of


@cache
def sedflow_version() -> str:
    return version("sedflow")


class SystemPlan:
    """One system, on the trainer's dataset with its seed.

    The strong part is scored by cross-validation, and a test set by the detector's networks.
    """

    def __init__(self, name: str, study: Study, trainer: TrainingPlan) -> None:
        self.name, self.system = name, study.systems[name]
        self.trainer, self.data = trainer, trainer.data
        members = [
            member
            for each in study.fused(name)
            for member in members_of(each, study.systems[each], trainer)
        ]
        self.members = list({(m.features, m.model): m for m in members}.values())
        self._check_decoder()

    def trained(self, part: str | None, stop_on_test_fold: bool = False) -> list[Job]:
        return [job for m in self.members for job in self._trained(m, part, stop_on_test_fold)]

    def decoded(self, part: str, stop_on_test_fold: bool = False) -> Job:
        arguments = {
            "decoder": self.system.decoder,
            "manifest": self.data.view([part], labelled=TRAINING_PARTS),
            "scores": self._scores(part, stop_on_test_fold),
            "part": part,
            "activity": self._activity,
            "tuning": self._tuning(stop_on_test_fold),
        }
        title = f"decode {self.name} {self._where(part, stop_on_test_fold)}"
        return Job("decode", title, arguments, minutes=self.data.minutes([part], 200))

    def out_of_fold(self) -> Job | None:
        """Its cross-validated events, if they cost no more training than the rest does."""
        return self.decoded(STRONG) if self._tuning() else None

    def detector(self) -> Job:
        manifest = self.data.view([], labelled=TRAINING_PARTS)
        first = self.members[0]
        heard = first.model.learns_from if first.features.in_decibels else ()
        # The tuning has trained them anyway, and with them the next round can be scored.
        keeps_folds = self._tuning() and self.trained(None) != self.trained(STRONG)
        provenance = {
            "sedflow": sedflow_version(),
            "system": self.name,
            "dataset": self.data.name,
            "seed": self.trainer.seed,
            "final": self.system.final,
            "models": [member.model.identity for member in self.members],
            "training_data": manifest.identity,
        }
        arguments = {
            "decoder": self.system.decoder,
            "manifest": manifest,
            "features": [by_content(member.features) for member in self.members],
            "networks": [self._networks(member, None) for member in self.members],
            "fold_networks": [
                self._networks(member, STRONG) for member in self.members if keeps_folds
            ],
            "stores": self.data.stores(first.features, heard, first.name),
            "activity": self._activity,
            "tuning": self._tuning(),
            "provenance": provenance,
            "start_from": next((m.start.detector for m in self.members if m.start), None),
        }
        return Job("assemble", f"assemble {self.name} {self.trainer.where()}", arguments)

    def _check_decoder(self) -> None:
        decoder, classes = self.system.decoder, self.data.manifest.classes
        given = decoder.median_frames if isinstance(decoder, ThresholdDecoder) else None
        if isinstance(given, dict) and set(given) != set(classes):
            raise UserError(
                f"`median_frames` of system {self.name} names {', '.join(given) or 'no class'}. It "
                f"must name exactly the classes of dataset {self.data.name}: {', '.join(classes)}."
            )

    def _where(self, part: str | None, stop_on_test_fold: bool) -> str:
        details = ["cross-validation" if part == STRONG else part or "detector"]
        return self.trainer.where(*details, *["stopped on the test fold"] * stop_on_test_fold)

    def _trained(self, member: MemberPlan, part: str | None, stop_on_test_fold: bool) -> list[Job]:
        if part == STRONG:
            return self.trainer.folds(member, stop_on_test_fold)
        return self.trainer.final(member, self.system.final)

    def _networks(
        self, member: MemberPlan, part: str | None, stop_on_test_fold: bool = False
    ) -> Job:
        trained = self._trained(member, part, stop_on_test_fold)
        where = self._where(STRONG if part == STRONG else None, stop_on_test_fold)
        arguments = {"trained": trained, "keeps_weights": member.model.can_continue}
        return Job("export", f"export {member.name} {where}", arguments)

    def _scores(self, part: str, stop_on_test_fold: bool) -> Job:
        where = self._where(part, stop_on_test_fold)
        predictions = [
            Job(
                "predict",
                f"predict {member.name} {where}",
                {
                    "networks": self._networks(member, part, stop_on_test_fold),
                    "manifest": self.data.view([part]),
                    "stores": self.data.stores(member.features, [part], member.name),
                    "part": part,
                    "activity": self._activity if member.model.labels_segments else None,
                },
                minutes=self.data.minutes([part], 5),
            )
            for member in self.members
        ]
        if len(predictions) == 1:
            return predictions[0]
        return Job("fuse", f"fuse {self.name} {where}", {"scores": predictions})

    @cached_property
    def _activity(self) -> Job | None:
        decoder = self.system.decoder
        if not isinstance(decoder, SegmentDecoder):
            return None
        parts = [STRONG, *self.data.test_sets]
        curve, vad = decoder.curve(self.data.sample_rate_hz), f"the {decoder.vad} VAD"
        arguments = {
            "decoder": decoder,
            "sample_rate_hz": self.data.sample_rate_hz,
            "manifest": self.data.view(parts, labelled=[STRONG]),
            "stores": self.data.stores(curve, parts, vad),
        }
        title = f"find activity for {self.name} ({self.data.name})"
        return Job("activity", title, arguments, minutes=self.data.minutes(parts, 200))

    def _tuning(self, stop_on_test_fold: bool = False) -> Job | None:
        if not (isinstance(self.system.decoder, TunedDecoder) and self.data.folds):
            return None
        arguments = {
            "manifest": self.data.view([], labelled=[STRONG]),
            "scores": self._scores(STRONG, stop_on_test_fold),
            "matching": self.trainer.measure.strictest,
            "counted": self.trainer.measure.counted,
        }
        title = f"tune {self.name} {self._where(STRONG, stop_on_test_fold)}"
        minutes = self.data.minutes([STRONG], 10)
        return Job("tune", title, arguments, memory_mb=4000, minutes=minutes)
