"""The search for a cast in one picture: propose boxes, classify the likeliest, and decide."""

from collections.abc import Mapping
from functools import partial

import pandas as pd
from scipy.special import expit

from hideseek.io.parallel import in_parallel
from hideseek.io.pictures import PictureLike
from hideseek.locate import proposals
from hideseek.locate.deciding import Count, calibrated, is_counting, shared_out
from hideseek.locate.descriptions import Description
from hideseek.locate.features import CLOSE, WIDE, Features, Grid
from hideseek.locate.shortlist import LIKELY, Shortlist
from hideseek.locate.templates import TemplateProposer
from hideseek.search.detections import Detections

TRIED_PEAKS = 3  # Of each character, to tell if the sprites alone will do.


class Locator:
    def __init__(
        self,
        features: Features,
        descriptions: Mapping[str, Description],
        templates: Mapping[str, TemplateProposer],
    ) -> None:
        self._features, self._descriptions, self._templates = features, descriptions, templates

    def candidates(self, picture: PictureLike, count: Count) -> dict[str, pd.DataFrame]:
        """Returns each character's proposals and evidence. Those classified have a confidence."""
        matches = self._match(picture)
        grids, tables = self._grids(picture, matches), {}
        for name in self._descriptions:
            if grids:
                tables[name] = self._search(picture, name, matches.get(name), grids, count)
            else:
                tables[name] = self._by_sprites(picture, name, matches[name]).settle(count)
        # Those without sprites may overlap in meaning, as 'a dog' and 'a poodle' do.
        tables |= shared_out({name: tables[name] for name in matches})
        return {name: calibrated(table, count) for name, table in tables.items()}

    def _match(self, picture: PictureLike) -> dict[str, Detections]:
        """The first goes alone, since it may have to make the feature maps that all share."""
        proposers, threads = list(self._templates.values()), self._features.models.detector.threads
        found = [one.propose(picture) for one in proposers[:1]]
        found += in_parallel(lambda one: one.propose(picture), proposers[1:], threads)
        return dict(zip(self._templates, found, strict=True))

    def _grids(self, picture: PictureLike, matches: Mapping[str, Detections]) -> list[Grid]:
        """Returns the grids of regions that are worth their time, or none if the sprites will do.

        The regions and the detector are most of the cost, and add nothing where figures are tiny.
        """
        tiny = sum(proposals.is_tiny(own)[0] for own in matches.values())
        if len(matches) < len(self._descriptions) or tiny <= len(matches) / 2:
            return [WIDE, CLOSE]
        for name, own in matches.items():
            shortlist = self._by_sprites(picture, name, own)
            shortlist.classify(proposals.is_tiny(own[:TRIED_PEAKS]).nonzero()[0].tolist())
            if shortlist.table["confidence"].max() >= LIKELY:
                return []
        # One character's best peak may be tiny by chance.
        return [WIDE] if tiny > 1 else [WIDE, CLOSE]

    def _by_sprites(self, picture: PictureLike, name: str, matches: Detections) -> Shortlist:
        embed = partial(self._features.crops.embed, picture)
        return Shortlist(proposals.from_sprites(matches), None, self._descriptions[name], embed)

    def _search(
        self,
        picture: PictureLike,
        name: str,
        matches: Detections | None,
        grids: list[Grid],
        count: Count,
    ) -> pd.DataFrame:
        """Tries one grid after another, until it finds such a figure, however that is dressed."""
        one, embed = self._descriptions[name], partial(self._features.crops.embed, picture)
        detected, tables = self._features.pyramid.detect(picture, one.query, one.any_query), []
        weights = proposals.COUNT_PRIORITY if is_counting(count) else proposals.PRIORITY
        for grid in grids:
            regions = self._features.regions(picture, grid)
            found = proposals.from_all(detected, matches or detected[:0], regions, one, weights)
            tables.append(Shortlist(found, detected, one, embed).settle(count))
            if expit(tables[-1]["logit"].max()) >= LIKELY:
                break
        return pd.concat(tables, ignore_index=True)
