"""Assignment of recordings to children.

One child is, for each kind of input:

- CHAT, BabyLM: inferred from the evidence, as below.
- Tables, CoNLL-U: a value of `child`, `target_child_id` or `# child_name` within a directory; without an
  ID, a name within `corpus_name`.
- Anything else: a file or a directory that you name; CoNLL-U without names is a child per file.

The evidence is the birth date (stated, or implied by `@Date` and the age), sex, name, speaker code, corpus
name, directory and file stem.

1. A directory is one child unless its headers conflict, or its stems are an identifier and a number
   (`amy1`, `tom1`). A surname, a spelling variant, a missing header or an occasional wrong date or sex is
   not a conflict.
2. Otherwise the directory is split by stem (`01a` and `01b` are `01`), or by the headers if the stems only
   number sessions.
3. A few files with another name and another birth date or sex, such as a sibling's, are another child.
4. Nearby directories of one corpus are linked by stem (`14/03` and `20/03`; `amy28` and `amyst`), name or
   birth date, unless the headers conflict. Subdirectories named for an age or a setting (`2yr`, `home`)
   belong to their parent. No child spans two zips.
5. If the evidence conflicts and does not settle it, reading stops with the conflicting files. An example is
   one birth date with both sexes.

Files with numeric stems and no child metadata at all count as one child, with the evidence `directory`.
Files without a target child, such as interviews with a parent, go to the child of their stem or directory.

A child without a name is named after the directory or the stem: `Eve`, `Valian-01`. Namesakes become `Adam
(brown)` and `Adam (vanhouten)`. Each child's speech is ordered by age, then date, then file name. A
transcript without an age is positioned by its date, or else after the preceding file. A *recording* is a
child's speech at one age, or a file without an age.
"""

from learnersim.corpus.identity.overrides import ChildOverrides, ChildTable
from learnersim.corpus.identity.resolver import ChildIdentity, resolve_children

__all__ = ["ChildIdentity", "ChildOverrides", "ChildTable", "resolve_children"]
