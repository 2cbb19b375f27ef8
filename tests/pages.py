"""Reading a report back, and small studies of each design and family."""

import base64
import re
from io import BytesIO

import docx
import numpy as np
import pandas as pd
from lxml import html


class Page:
    def __init__(self, source):
        self.source, self.tree = source, html.fromstring(source)

    def texts(self, path):
        return [" ".join(each.text_content().split()) for each in self.tree.xpath(path)]

    @property
    def summary(self):
        """Its paragraphs, without the concerns."""
        return self.texts("//section[1]//p[not(ancestor::*[@role='note'])]")

    @property
    def concerns(self):
        return self.texts("//section[1]//*[@role='note']/p")

    @property
    def methods(self):
        return " ".join(self.texts("//section[h2='Methods']/p"))

    @property
    def pictures(self):
        return [base64.b64decode(each.partition(",")[2]).decode() for each in self.tree.xpath("//img/@src")]

    @property
    def words(self):
        """All that a reader could find in it, with the text of its figures."""
        labels = (text for svg in self.pictures for text in re.findall(r"<text[^>]*>([^<]*)", svg))
        return " ".join([*self.texts("//main"), *self.tree.xpath("//@alt | //@id | //@href"), *labels])

    def table(self, caption):
        """The cells of the table whose caption holds that, by the label of their row."""
        figure = self.tree.xpath("//figure[contains(figcaption, $text)][.//table]", text=caption)[0]
        rows = ([" ".join(cell.text_content().split()) for cell in row] for row in figure.iter("tr"))
        return {label: cells for label, *cells in rows}


def page_of(analysis):
    return Page(analysis.output("report"))


def manuscript_of(analysis):
    return docx.Document(BytesIO(analysis.output("manuscript.docx")))


def paragraphs_under(document, heading):
    found, inside = [], False
    for each in document.paragraphs:
        if each.style.name == "Heading 1":
            inside = each.text == heading
        elif inside:
            found.append(each.text)
    return found


def numbers_in(text):
    """As they are written, without the numbers of tables and figures or the level of an interval."""
    text = re.sub(r"(Table|Figure) \d+|\d+% CI", "", text.replace("−", "-"))
    return [
        each.replace(",", "")
        for each in re.findall(r"(?:[<>] )?-?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]\d+)?%?", text)
    ]


def shows(figure, value):
    """Whether the value, rounded to the places of that text, is that text."""
    if figure.endswith("%"):
        return shows(figure[:-1], 100 * value)
    if figure[0] in "<>":
        return value < float(figure[2:]) if figure[0] == "<" else value > float(figure[2:])
    digits, _, power = figure.partition("e")
    return abs(float(figure) - value) <= 0.5001 * 10.0 ** (int(power or 0) - len(digits.partition(".")[2]))


def assert_rounded(text, values):
    figures = numbers_in(text)
    assert len(figures) == len(values) and all(map(shows, figures, values, strict=True)), (text, list(values))


def visits(subjects=48, seed=1):
    """Four visits of patients in six sites, some of whom leave, with an outcome of each kind."""
    random = np.random.default_rng(seed)
    person, week = np.divmod(np.arange(4 * subjects), 4)
    treated, stress = person % 2, random.normal(size=len(week)) + random.normal(size=subjects)[person]
    eta = 0.6 * random.normal(size=subjects)[person] + 0.5 * random.normal(size=6)[person // 2 % 6]
    eta += 0.3 * treated * week + 0.3 * stress - 0.2 * week
    score, chance = eta + random.normal(size=len(week)), 1 / (1 + np.exp(-eta))
    frame = pd.DataFrame(
        {
            "id": [f"patient-{each}" for each in person],
            "site": np.array(list("pqrstu"))[person // 2 % 6],
            "week": 2 * week,
            "visit": np.array(["start", "early", "late", "end"])[week],
            "arm": np.array(["control", "treated"])[treated],
            "stress": stress,
            "score": score,
            "floored": np.maximum(score, -0.5),
            "better": random.binomial(1, chance),
            "events": random.negative_binomial(3, 3 / (3 + np.exp(eta + 1)))
            * (random.random(len(week)) > 0.2),
            "grade": np.digitize(score, [-1, 0, 1]) + 1,
            "cost": random.gamma(4, np.exp(eta) / 4),
            "share": random.beta(8 * chance, 8 * (1 - chance)).clip(0.001, 0.999),
        }
    )
    frame.loc[(person % 7 == 0) & (week > 1), "score"] = np.nan
    return frame
