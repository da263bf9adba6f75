#pragma once

namespace valuerank::help {

constexpr const char* overview = R"(Examples:
  valuerank evaluate examples/machine.txt --rewards examples/machine-rewards.csv --discount 0.95
  mpirun -n 2 valuerank evaluate gen:sticky-er,n=1e6 --discount 0.9 -o value.h5
  mpirun -n 2 valuerank verify gen:sticky-er,n=1e6 value.h5
  valuerank pagerank web.txt.gz --restart 30,4037 -o ranks.csv
  valuerank stationary roads.mtx --normalize -o stationary.h5
  valuerank solve examples/machine-mdp.csv --discount 0.95 -o policy.csv

Exit status: 0 done, 1 internal or I/O failure, 2 usage, 3 bad input, 4 not within tolerance,
85 stopped at a checkpoint.
`valuerank COMMAND --help` lists a command's options.)";

constexpr const char* evaluate_examples = R"(Examples:
  valuerank evaluate links.txt.gz --normalize --rewards rewards.csv --discount 0.99 -o value.h5
  valuerank evaluate die.tra --labels die.lab --transition-rewards die.trew --until done
  valuerank evaluate machine.csv --policy policy.csv --discount 0.9
  valuerank evaluate game.mtx --reach 1 -o chances.csv
  valuerank evaluate gen:tandem,n=1e4 --average -o gain.csv
  valuerank evaluate gen:garnet,n=1e6 --discount 0.99 --schedule gsd --trace -o value.h5
  valuerank evaluate gen:garnet,n=1e6 --discount 0.9 --method monte-carlo --states 3,17
  valuerank evaluate chain.h5 --discount 0.9 --method petsc -ksp_type gmres -pc_type hypre)";

constexpr const char* pagerank_examples = R"(Examples:
  valuerank pagerank web.txt.gz -o ranks.csv
  valuerank pagerank friends.txt --undirected --restart alice,bob --damping 0.9 -o ranks.h5
  valuerank pagerank web.txt.gz --method monte-carlo --states 30,4037 --tol 1e-4)";

constexpr const char* solve_examples =
    R"(The result has a value and an action for each state, and serves evaluate as a --policy. --initial
takes an earlier result's actions too. In a sticky walk the action is the stickiness: the chance,
in [0, 1), of staying for a step.

Examples:
  valuerank solve examples/machine-mdp.csv --discount 0.95 -o policy.csv --q-values q.csv
  valuerank solve examples/machine-mdp.csv --average -o policy.h5
  valuerank solve robot.tra --labels robot.lab --reach goal -o policy.csv
  valuerank solve robot.tra --labels robot.lab --rewards 1 --until goal --minimize
  valuerank solve P.bin --rewards costs.bin --minimize --discount 0.99 --initial policy.h5
  mpirun -n 2 valuerank solve gen:maze,n=1e6 --discount 0.999 -o policy.h5
  valuerank solve gen:sticky-pa,n=1e6,kappa=0.05 --discount 0.9 -o policy.h5)";

constexpr const char* method_help =
    R"(auto: the fastest, by tuned sweeps, elimination or multigrid [default]
rlgl: Red-Light-Green-Light, by --schedule
push: residual push, for few rewards or restarts
reversal: through the time-reversed chain, written out (evaluate)
gauss-seidel, prioritized, power: the classic baselines
monte-carlo: intervals at --states (evaluate --discount, pagerank)
petsc: by PETSc's options, such as -ksp_type)";

constexpr const char* verify_examples =
    R"(An HDF5 result names its criterion and input options, which those given here override. A CSV
result needs its criterion, such as --discount, --reach or --damping, and --minimize where that was
used. A result with actions passes only if they attain its values and no policy does better.

Examples:
  valuerank verify links.txt.gz value.h5
  valuerank verify examples/machine-mdp.csv policy.csv --discount 0.95
  valuerank verify web.txt.gz ranks.csv --damping 0.85 --tol 1e-6)";

constexpr const char* check_examples =
    R"(It lists up to 20 problems, and exits with 3 if there is one.

Examples:
  valuerank check robot.tra --labels robot.lab --rewards robot.srew
  valuerank check machine.csv --policy policy.csv --json)";

constexpr const char* convert_examples =
    R"(Extensions: .h5 native, .csv transition table, .mtx Matrix Market, .txt edge list, .tra PRISM,
.drn Storm DRN, .bin PETSc. Rewards and labels go into files beside a .tra or a .bin.

Examples:
  valuerank convert dice.tra --labels dice.lab --rewards dice.srew -o dice.h5
  valuerank convert machine.csv --drop state-ids,action-names -o P.bin
  valuerank convert dice.h5 --to storm -o dice.tra)";

}  // namespace valuerank::help
