"""The first schema, from the SQL files in 0001_initial/, in name order."""

from pathlib import Path

from alembic import op
from sqlalchemy.util import await_

revision = "0001"
down_revision = None


def upgrade() -> None:
    # Only the driver itself runs several statements in one call.
    driver = op.get_bind().connection.driver_connection
    for script in sorted((Path(__file__).parents[1] / "0001_initial").glob("*.sql")):
        await_(driver.execute(script.read_text(encoding="utf-8")))
