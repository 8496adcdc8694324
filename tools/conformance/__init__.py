"""The conformance corpus: sound and forged bundles, with the answer due from each verifier (docs/format.md).

sound.py makes bundles with the product. draft.py takes one apart and signs it again, and zips.py writes its bytes.
cases/ has what is done to them, corpus.py writes it all out with an index, and edits.py makes more at random.
"""
