from sedflow.plan.shards import in_shards


def test_numbered_names_spread_over_the_shards():
    names = [f"site/{number}.wav" for number in range(20)]
    shards = in_shards(names, 8)
    assert sorted(name for shard in shards.values() for name in shard) == sorted(names)
    assert len(shards) >= 6
