import pytest

from bench.extraction import labelled
from graph.extraction import Relation, compare, fingerprint, subject_terms

SAME, CORRECTS, CONFLICTS, UNRELATED = Relation


def test_no_near_miss_is_merged_or_superseded():
    near = [pair for label, *pair in labelled.pairs() if label == "near miss"]
    assert len(near) >= 120
    assert [pair for pair in near if compare(*pair) in (SAME, CORRECTS)] == []


@pytest.mark.parametrize(
    ("earlier", "later", "relation"),
    [
        ("We use Postgres.", "let’s go with PostgreSQL", SAME),
        ("Don't push to main", "Please never push to main!", SAME),
        ("The API port is 8080.", "The API port changed to 9090.", CORRECTS),
        ("The database is MySQL.", "We switched the database from MySQL to Postgres.", CORRECTS),
        ("We deploy to AWS.", "We no longer deploy to AWS; we use GCP now.", CORRECTS),
        ("We use MySQL for the shop.", "We switched the shop to Postgres.", CORRECTS),
        ("Always use npm in this repo.", "Actually, use Yarn instead of npm.", CORRECTS),
        ("For the shop we use Go 1.21.", "For the shop we use Go 1.22, not 1.21.", CORRECTS),
        ("We use Fastly for the CDN.", "Actually, we use Akamai for the CDN.", CONFLICTS),
        ("We use Redis for the cache.", "We moved the cache to Frankfurt.", CONFLICTS),
        ("We use Postgres for the shop.", "We migrated the shop to AWS.", UNRELATED),
        ("We use Fastly for the CDN.", "Actually, we use Akamai for video.", UNRELATED),
        ("We use Sentry for alerts.", "We use Datadog for alerts.", UNRELATED),
        ("Use Redis for caching.", "We switched from Redis to Valkey.", CONFLICTS),
        ("Use Redis for caching.", "Use Kafka instead of Redis for queues.", UNRELATED),
        ("The port is 5432.", "The port is 5433.", CONFLICTS),
        ("We deploy on Tuesdays.", "We deploy on Thursdays.", CONFLICTS),
        ("We keep backups for 30 days.", "Actually, we keep backups for 90 days.", CORRECTS),
        ("We close at 5pm on Mondays.", "Actually, we close at 5pm on Fridays.", UNRELATED),
        ("Use Redux.", "Never use Redux.", CONFLICTS),
        ("Production uses port 5432.", "Actually, staging uses port 5433.", UNRELATED),
        ("Use tabs in version 2.", "Actually, use tabs in version 3.", UNRELATED),
        ("My sister is French.", "Actually, my sister is Catholic.", UNRELATED),
        ('The name is "Foo".', 'The name is "foo".', UNRELATED),
        ("I need a few tests.", "I need few tests.", UNRELATED),
        ("???", "…", UNRELATED),
    ],
)
def test_statements_are_related_as_a_careful_reader_would(earlier, later, relation):
    assert compare(earlier, later) is relation


def test_a_statement_offered_as_a_correction_corrects_only_its_own_subject():
    assert compare("We use npm.", "We use Yarn.", is_correction=True) is CORRECTS
    assert compare("We use Redis.", "We use Yarn.", is_correction=True) is UNRELATED


def test_the_keys_find_every_pair_worth_comparing():
    for _, earlier, later in labelled.pairs():
        relation = compare(earlier, later)
        assert (fingerprint(earlier) == fingerprint(later)) == (relation is SAME)
        if relation in (CORRECTS, CONFLICTS):
            assert set(subject_terms(earlier)) & set(subject_terms(later))
