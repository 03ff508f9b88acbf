"""The labels of Universal Dependencies v2 and their plain-English names."""

# The prompts use these names, so changing one changes the benchmark.
LABEL_NAMES = {
    "acl": "clausal modifier of noun",
    "acl:relcl": "relative clause modifier",
    "advcl": "adverbial clause modifier",
    "advcl:relcl": "adverbial relative clause modifier",
    "advmod": "adverbial modifier",
    "amod": "adjectival modifier",
    "appos": "appositional modifier",
    "aux": "auxiliary",
    "aux:pass": "passive auxiliary",
    "case": "case marking",
    "cc": "coordinating conjunction",
    "cc:preconj": "preconjunct",
    "ccomp": "clausal complement",
    "clf": "classifier",
    "compound": "compound",
    "compound:prt": "phrasal verb particle",
    "conj": "conjunct",
    "cop": "copula",
    "csubj": "clausal subject",
    "csubj:outer": "outer clause clausal subject",
    "csubj:pass": "clausal passive subject",
    "dep": "unspecified dependency",
    "det": "determiner",
    "det:predet": "predeterminer",
    "discourse": "discourse element",
    "dislocated": "dislocated element",
    "expl": "expletive",
    "fixed": "fixed multiword expression",
    "flat": "flat multiword expression",
    "flat:foreign": "foreign words",
    "goeswith": "goes with",
    "iobj": "indirect object",
    "list": "list",
    "mark": "marker",
    "nmod": "nominal modifier",
    "nmod:desc": "descriptor modifier",
    "nmod:npmod": "noun phrase as nominal modifier",
    "nmod:poss": "possessive nominal modifier",
    "nmod:tmod": "temporal nominal modifier",
    "nmod:unmarked": "unmarked nominal modifier",
    "nsubj": "nominal subject",
    "nsubj:outer": "outer clause nominal subject",
    "nsubj:pass": "passive nominal subject",
    "nummod": "numeric modifier",
    "obj": "object",
    "obl": "oblique nominal",
    "obl:agent": "agent modifier",
    "obl:npmod": "noun phrase as adverbial modifier",
    "obl:tmod": "temporal modifier",
    "obl:unmarked": "unmarked oblique nominal",
    "orphan": "orphan",
    "parataxis": "parataxis",
    "punct": "punctuation",
    "reparandum": "overridden disfluency",
    "vocative": "vocative",
    "xcomp": "open clausal complement",
}

# "root" has no name above because it joins no two words.
UNIVERSAL_LABELS = frozenset(label for label in LABEL_NAMES if ":" not in label) | {"root"}

# The rewrite follows release 2.10 of English-EWT, which lacks the later subtypes.
_LATER = "advcl:relcl csubj:outer nmod:desc nmod:unmarked nsubj:outer obl:agent obl:unmarked"
_NO_CLEARNLP_SOURCE = "clf dislocated flat:foreign goeswith orphan reparandum"
REWRITTEN_LABELS = frozenset(LABEL_NAMES) - {*_LATER.split(), *_NO_CLEARNLP_SOURCE.split()}
