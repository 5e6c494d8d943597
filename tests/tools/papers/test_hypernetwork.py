import numpy as np

from sideman.tools.papers.hypernetwork.model import (
    INITIAL_WEIGHT,
    LIBRARY_SIZE,
    NO_NOTE,
    ORDERS,
    PaperHypernetwork,
)


def network(tunes, alphabet):
    return PaperHypernetwork([np.array(tune) for tune in tunes], alphabet, np.random.default_rng(0))


def random_tunes():
    return np.random.default_rng(1).integers(8, size=(15, 100))


def test_the_library_starts_even_and_keeps_its_size():
    learner = network(random_tunes(), 8)
    pairs, triples, *longer = learner.order_counts()
    assert (pairs, triples <= 8**3) == (8**2, True)  # there are no more, and none is held twice
    assert np.allclose(longer, np.mean(longer), rtol=0.15)
    assert set(learner.weights) == {0, INITIAL_WEIGHT}
    before = learner.weights > 0
    learner.replace_weakest()
    assert learner.order_counts().sum() == LIBRARY_SIZE
    assert np.count_nonzero(before & (learner.weights == 0)) == 250


def test_evolution_raises_recall_of_its_own_tunes_only():
    learner = network(random_tunes(), 8)
    at_first = learner.recall().success
    for _ in range(20):
        learner.replace_weakest()
        learner.train_epoch()
    assert at_first[-1] < 0.95 < 0.98 < learner.recall().success[-1]
    assert learner.recall(list(random_tunes()[:, ::-1])).success[0] < 0.2


def test_right_predictions_change_no_weight():
    learner = network([range(20)], 20)
    learner.train_epoch()
    assert set(learner.weights) == {0, INITIAL_WEIGHT}
    assert learner.next_note(range(3, 11)) == 11
    assert learner.next_note(range(12, 20)) == NO_NOTE


def test_a_wrong_prediction_costs_its_edge_its_order_and_rewards_a_right_one():
    start = list(range(13))
    learner = network([[*start, 13], [*start, 14]], 15)
    learner.train_epoch()
    changes = np.sort(learner.weights[learner.weights > 0] - INITIAL_WEIGHT)
    penalty, reward = changes[changes != 0]
    assert penalty == -9 and reward in ORDERS
