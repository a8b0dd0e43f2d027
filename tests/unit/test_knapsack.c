/* A packing is judged by the Lagrangian bound, which no choice can beat. */
#include "base/random.h"
#include "estimators/knapsack.h"
#include "tests/unit/unit.h"

enum { GROUPS = 20, OPTIONS = 12, CAPACITIES = 2, FAR_OPTIONS = 4, DRAWS = 200 };

static double table[GROUPS][OPTIONS][1 + CAPACITIES];
static size_t options[GROUPS];

/* As column generation leaves them: a few options far out and the others near the optimum, alike in all
 * groups, so that a change of the prices moves them all at once. One setting trades the uses against each
 * other, and the other cuts both at a cost. */
static Knapsack draw_problem(uint64_t seed)
{
    Random random = random_stream(seed, 0);
    for (size_t option = 0; option < OPTIONS; option++) {
        double reach = option < FAR_OPTIONS ? 1 : 0.1, angle = 2.4 * (double)option + random_uniform(&random);
        double trade = reach * cos(angle), cut = reach * sin(angle);
        for (size_t group = 0; group < GROUPS; group++) {
            double share = (double)(1 + group) / (GROUPS * (GROUPS + 1) / 2.0);
            table[group][option][0] = share * (1 + 0.05 * (pow(1 + cut, 2) + trade * trade));
            table[group][option][1] = share * exp(trade - cut);
            table[group][option][2] = share * exp(-trade - cut);
            options[group] = OPTIONS;
        }
    }
    return (Knapsack){GROUPS, CAPACITIES, options, OPTIONS, &table[0][0][0], {1, 1}};
}

TEST(two_tight_capacities_are_kept_at_nearly_the_least_cost)
{
    for (uint64_t draw = 0; draw < DRAWS; draw++) {
        const Knapsack problem = draw_problem(draw);
        size_t choice[GROUPS] = {0};
        Packing packing = {.option = choice};
        Fault fault = {0};
        assert_succeeds(knapsack_solve(&problem, &packing, &(Context){0}, &fault), fault);
        double bound = -packing.price[0] - packing.price[1], sum[1 + CAPACITIES] = {0};
        for (size_t group = 0; group < GROUPS; group++) {
            size_t cheapest = knapsack_cheapest(&problem, packing.price, group);
            bound += knapsack_priced(&problem, packing.price, group, cheapest);
            for (size_t k = 0; k <= CAPACITIES; k++)
                sum[k] += table[group][choice[group]][k];
        }
        assert_true(sum[1] <= 1 && sum[2] <= 1);
        assert_near(sum[0], bound, 0.008);
    }
}

TEST(a_cancelled_search_tries_no_prices)
{
    const Knapsack problem = draw_problem(0);
    size_t choice[GROUPS] = {0};
    Packing packing = {.option = choice};
    Fault fault = {0};
    assert_false(
        knapsack_solve(&problem, &packing, &(Context){.watch = &(Watch){.cancelled = true}}, &fault));
    assert_int_equal(fault.kind, FAULT_CANCELLED);
    assert_true(packing.price[0] == 0 && packing.price[1] == 0 && packing.excess > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_tight_capacities_are_kept_at_nearly_the_least_cost),
        cmocka_unit_test(a_cancelled_search_tries_no_prices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
