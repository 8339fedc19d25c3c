"""A whole installation as one ZIP file, which does not depend on the kind of database."""

from studies.operating.backup.archive import Contents, apply_erasures, backup, restore
from studies.operating.backup.files import lost_files

__all__ = ["Contents", "apply_erasures", "backup", "lost_files", "restore"]
