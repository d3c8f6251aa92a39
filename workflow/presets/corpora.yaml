# The public corpora. docs/corpora.md says how to use a mirror or your own copy.
datasets:
  tut2016-home: {kind: tut, year: 2016, scene: home, shards: 2}
  tut2016-residential: {kind: tut, year: 2016, scene: residential_area, shards: 2}
  tut2017-street: {kind: tut, year: 2017, scene: street, shards: 2}
  desed: {kind: desed, shards: 24}
