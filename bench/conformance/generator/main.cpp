// Runs one random, multi-threaded, multi-context program of CUDA driver calls, some of them wrong on purpose.
#include <getopt.h>

#include <cstdio>
#include <cstdlib>
#include <set>
#include <string>

#include "actions.h"

std::vector<Action> &allActions() {
  static std::vector<Action> actions;
  return actions;
}

namespace {

constexpr char kUsage[] =
    "usage: generate [--seed N] [--calls N] [--seconds N] [--replacements N] [--without ACTION]... [--print]\n";

struct Options {
  uint64_t seed = 1;
  uint64_t calls = 10000;
  // With a time limit, slow actions become rarer while the run is behind, so the seed no longer fixes the program.
  unsigned seconds = 0;
  // How many times a context is destroyed or reset, and another made.
  unsigned replacements = 2;
  std::set<std::string> without;
  bool print = false;
} options;

double started;
// Each action of the episode, as many times as its weight.
std::vector<Action *> urn;

double progress() { return double(journal::callCount()) / options.calls; }

double timeUsed() { return options.seconds ? (journal::now() - started) / options.seconds : 0; }

bool isAffordable(const Action &action) {
  if (timeUsed() <= progress() || action.runs == 0) return true;
  double allowance = (1 - timeUsed()) * options.seconds / ((1.001 - progress()) * options.calls);
  return below(1000) < 1000 * std::max(allowance, 1e-5) / (action.seconds / action.runs);
}

void act(size_t times) {
  while (times--) {
    Action &action = *urn[below(urn.size())];
    if (!isAffordable(action)) continue;
    double start = journal::now();
    journal::nameAction(action.name);
    action.run();
    returnBorrowed();
    action.seconds += journal::now() - start;
    action.runs++;
  }
}

// Episodes stress different families, since a uniform mix would seldom let a capture or a graph live long.
void planEpisode() {
  episode.overlapping = chance(20);
  episode.graphMemory = !episode.overlapping && !options.without.count("graphMemory") && chance(15);
  bool tooFewFail = 4 * journal::failureCount() < journal::callCount();
  episode.misuse = tooFewFail ? oneOf({15, 30, 45, 60}) : oneOf({3, 15, 30});
  unsigned emphasis[size_t(Family::count)];
  for (unsigned &factor : emphasis) factor = oneOf({0, 1, 1, 4});
  emphasis[size_t(Family::streams)] += 1;
  if (chance(episode.overlapping ? 70 : 25)) emphasis[size_t(Family::capture)] = 0;
  urn.clear();
  for (Action &action : allActions()) {
    if (options.without.count(action.name)) continue;
    urn.insert(urn.end(), action.weight * emphasis[size_t(action.family)], &action);
  }
}

void stock() {
  if (!CALL(cuCtxPushCurrent, anyContext())) return;
  stockMemory();
  stockStreams();
  stockKernels();
  CALL(cuCtxPopCurrent, nullptr);
}

void runEpisode() {
  planEpisode();
  runOn(below(kThreads), stock);
  for (int thread = 0; thread < kThreads; thread++) {
    if (chance(3)) replaceThread(thread);
    if (chance(50)) runOn(thread, chooseContext);
  }
  if (episode.overlapping) {
    runOnAll([] { act(200); });
  } else {
    for (int turn = 0; turn < 40; turn++) runOn(below(kThreads), [] { act(1 + below(40)); });
  }
  episode.overlapping = false;
  endCaptures();
  runOn(below(kThreads), [] {
    drainContexts();
    destroyGraphs();
    buffers.releaseHolds();
    arrays.releaseHolds();
    events.releaseHolds();
    codes.releaseHolds();
    freeSomeMemory();
  });
}

bool parseOptions(int argc, char **argv) {
  const option known[] = {{"seed", 1, nullptr, 's'},
                          {"calls", 1, nullptr, 'c'},
                          {"seconds", 1, nullptr, 't'},
                          {"replacements", 1, nullptr, 'r'},
                          {"without", 1, nullptr, 'w'},
                          {"print", 0, nullptr, 'p'},
                          {}};
  for (int letter; (letter = getopt_long(argc, argv, "", known, nullptr)) != -1;) {
    if (letter == '?') return false;
    if (letter == 's') options.seed = strtoull(optarg, nullptr, 10);
    if (letter == 'c') options.calls = strtoull(optarg, nullptr, 10);
    if (letter == 't') options.seconds = atoi(optarg);
    if (letter == 'r') options.replacements = atoi(optarg);
    if (letter == 'w') options.without.insert(optarg);
    if (letter == 'p') options.print = true;
  }
  return optind == argc && options.calls > 0;
}

}  // namespace

int main(int argc, char **argv) {
  if (!parseOptions(argc, argv)) {
    fputs(kUsage, stderr);
    return 2;
  }
  std::lock_guard<std::mutex> guard(stateLock);
  started = journal::now();
  seedRandom(options.seed);
  journal::start(options.print);
  if (!openContexts()) {
    journal::printTotals();
    fputs("generate: no usable CUDA device\n", stderr);
    return 2;
  }
  printf("ready\t%.3f\n", journal::now() - started);
  for (unsigned replaced = 0; progress() < 1 && timeUsed() < 1;) {
    runEpisode();
    if (progress() < 1 && progress() * (options.replacements + 1) >= replaced + 1) {
      replaceAContext();
      replaced++;
    }
  }
  stopWorkers();
  journal::printTotals();
  return 0;
}
