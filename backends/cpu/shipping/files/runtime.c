/* Runs the tables that backends/cpu/shipping/tables.cpp writes. It is compiled for the architecture's baseline, so
 * nothing that a processor may lack runs before the check for it. */
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "fsmodel.h"

#ifdef __x86_64__
#include <cpuid.h>
#else
#include <sys/auxv.h>
#endif

/* As in backends/cpu/kernel_abi.h. These kernels check no bounds, so they read only `data`. */
typedef struct {
  const char *data, *begin, *end;
} Operand;
typedef struct {
  int64_t kind, index, limit;
} Fault;
typedef void Kernel(const Operand* operands, int64_t task, char* scratch, Fault* fault);

/* As in backends/cpu/shipping/run_list.h. */
enum { ARENA, WEIGHTS, SCRATCH, FIRST_INPUT };
typedef struct {
  int space;
  int64_t offset;
} Place;
typedef struct {
  Kernel* kernel; /* NULL to move `number` bytes to the first place from the second */
  int firstPlace, places;
  int64_t number; /* of the task */
} Step;
typedef struct {
  int64_t tasks, scratchOffset, scratchStride;
  int firstStep;
  int firstStrip; /* -1 if all tasks take that one step, with the numbers from its own on */
} Phase;

typedef struct {
  int firstPhase, phases;
} Profile;
typedef struct {
  const char* name;
  unsigned leaf, subleaf, word, bit; /* as in backends/cpu/shipping/features.h */
} Feature;

#include "tables.inc"

/* ---- The processor */

static bool hasFeature(const Feature* feature) {
#ifdef __x86_64__
  unsigned words[4] = {0};
  if (feature->leaf == 0) { /* the system saves these registers */
    if (!__get_cpuid(1, &words[0], &words[1], &words[2], &words[3]) || !(words[2] & bit_OSXSAVE)) return false;
    __asm__ volatile("xgetbv" : "=a"(words[0]), "=d"(words[3]) : "c"(0));
  } else {
    __get_cpuid_count(feature->leaf, feature->subleaf, &words[0], &words[1], &words[2], &words[3]);
  }
  return words[feature->word] >> feature->bit & 1;
#else
  return getauxval(feature->word == 0 ? AT_HWCAP : AT_HWCAP2) >> feature->bit & 1;
#endif
}

const char* fsmodel_missing_cpu_feature(void) {
  const Feature* feature = neededFeatures;
  while (feature->name && hasFeature(feature)) ++feature;
  return feature->name;
}

/* ---- What the model is */

static const fsmodel_tensor* tensorAt(int profile, int index, int first, int count) {
  if (profile < 0 || profile >= FSMODEL_PROFILES || index < 0 || index >= count) return NULL;
  return &allTensors[profile * (FSMODEL_INPUTS + FSMODEL_OUTPUTS) + first + index];
}

const fsmodel_tensor* fsmodel_input(int profile, int index) { return tensorAt(profile, index, 0, FSMODEL_INPUTS); }

const fsmodel_tensor* fsmodel_output(int profile, int index) {
  return tensorAt(profile, index, FSMODEL_INPUTS, FSMODEL_OUTPUTS);
}

size_t fsmodel_arena_bytes(void) { return arenaSize; }

int fsmodel_threads(void) { return THREADS; }

const char* fsmodel_status_text(fsmodel_status status) {
  switch (status) {
    case FSMODEL_OK: return "done";
    case FSMODEL_BAD_ARGUMENT: return "an argument is NULL, out of range, too small or not aligned";
    case FSMODEL_UNSUPPORTED_CPU: return "this processor lacks a feature that the model was compiled for";
    case FSMODEL_CANNOT_READ: return "the weights cannot be read";
    case FSMODEL_WRONG_WEIGHTS: return "the weights are damaged, or are from another build";
    case FSMODEL_NO_RESOURCES: return "there is not enough memory, or a thread cannot be started";
    case FSMODEL_INDEX_OUT_OF_RANGE: return "an index in the data is out of range";
  }
  return "an unknown status";
}

/* ---- Memory and weights */

struct fsmodel_weights {
  const char* data;
  char* owned;
};

static bool isAligned(const void* pointer) { return (uintptr_t)pointer % FSMODEL_ALIGNMENT == 0; }

/* On huge pages, where it is large enough for them. */
static char* allocatePages(size_t bytes) {
  const size_t hugePage = 2 << 20;
  const size_t unit = bytes < hugePage / 2 ? FSMODEL_ALIGNMENT : hugePage;
  const size_t size = (bytes / unit + 1) * unit;
  char* memory = aligned_alloc(unit, size);
  if (memory && unit == hugePage) madvise(memory, size, MADV_HUGEPAGE);
  return memory;
}

/* As in backends/cpu/shipping/weights_file.cpp. */
static uint64_t checksumOf(const char* data, size_t bytes) {
  uint64_t sum = 0;
  for (size_t at = 0; at < bytes; at += sizeof sum) {
    uint64_t word;
    memcpy(&word, data + at, sizeof word);
    sum = (sum ^ word) * 0x9e3779b97f4a7c15;
    sum ^= sum >> 32;
  }
  return sum;
}

fsmodel_status fsmodel_load_from_memory(const void* data, size_t bytes, fsmodel_weights** weights) {
  if (weights) *weights = NULL;
  if (!weights || !data || !isAligned(data)) return FSMODEL_BAD_ARGUMENT;
  if (fsmodel_missing_cpu_feature()) return FSMODEL_UNSUPPORTED_CPU;
  if (bytes != weightsSize || checksumOf(data, bytes) != weightsChecksum) return FSMODEL_WRONG_WEIGHTS;
  if (!(*weights = malloc(sizeof **weights))) return FSMODEL_NO_RESOURCES;
  **weights = (fsmodel_weights){.data = data};
  return FSMODEL_OK;
}

fsmodel_status fsmodel_load(const char* file, fsmodel_weights** weights) {
  if (weights) *weights = NULL;
  if (!weights || !file) return FSMODEL_BAD_ARGUMENT;
  FILE* stream = fopen(file, "rbe");
  if (!stream) return FSMODEL_CANNOT_READ;
  fsmodel_status status = FSMODEL_NO_RESOURCES;
  char* data = allocatePages(weightsSize + 1); /* one more shows that the file is too long */
  if (data) {
    const size_t bytes = fread(data, 1, weightsSize + 1, stream);
    status = ferror(stream) ? FSMODEL_CANNOT_READ : fsmodel_load_from_memory(data, bytes, weights);
  }
  const int cause = errno;
  fclose(stream);
  if (status == FSMODEL_OK) {
    (*weights)->owned = data;
  } else {
    free(data);
  }
  errno = cause;
  return status;
}

void fsmodel_unload(fsmodel_weights* weights) {
  if (weights) free(weights->owned);
  free(weights);
}

/* ---- Threads. As in the profiler, each starts on its own stretch of a phase's tasks, and then helps the others. */

typedef struct {
  _Alignas(64) _Atomic int64_t value;
} Counter;

typedef struct {
  _Alignas(64) Fault fault;
  fsmodel_instance* instance;
  pthread_t handle;
} Thread;

struct fsmodel_instance {
  Counter runs;  /* that have been begun; -1 tells the helpers to end */
  Counter inRun; /* 1 while helpers may join, and 2 for each that has. One that comes too late is not waited for */
  Counter done[MOST_PHASES];
  Counter next[MOST_PHASES][THREADS];
  Thread threads[THREADS]; /* the first is the caller's */
  int started;
  pthread_mutex_t mutex;
  pthread_cond_t begun;
  const Profile* profile;
  const char* spaces[FIRST_INPUT + FSMODEL_INPUTS];
  char* arena;
  char* owned;
};

enum { SPINS = 4000, YIELDS_BEFORE_SLEEP = 500 };

static void relax(void) {
#ifdef __x86_64__
  __builtin_ia32_pause();
#else
  __asm__ volatile("yield");
#endif
}

/* Spins, as the wait is seldom longer than one task, but not for ever: the task may be waiting for this core. */
static void waitATurn(int64_t turn) {
  if (turn < SPINS) {
    relax();
  } else {
    sched_yield();
  }
}

static void waitUntil(Counter* counter, int64_t value) {
  for (int64_t turn = 0; atomic_load_explicit(&counter->value, memory_order_acquire) != value; ++turn) waitATurn(turn);
}

static void takeStep(Thread* thread, const Step* step, int64_t further, char* scratch) {
  Operand operands[MOST_PLACES];
  for (int i = 0; i < step->places; ++i) {
    const Place* place = &allPlaces[step->firstPlace + i];
    const char* space = place->space == SCRATCH ? scratch : thread->instance->spaces[place->space];
    operands[i].data = (const char*)((uintptr_t)space + place->offset); /* a window's start may lie outside */
  }
  if (step->kernel) {
    step->kernel(operands, step->number + further, scratch, &thread->fault);
  } else {
    memmove((char*)operands[0].data, operands[1].data, step->number);
  }
}

static void takeTask(Thread* thread, const Phase* phase, int64_t task, char* scratch) {
  if (phase->firstStrip < 0) {
    takeStep(thread, &allSteps[phase->firstStep], task, scratch);
    return;
  }
  const int* bounds = &allStrips[phase->firstStrip + task];
  for (int step = bounds[0]; step < bounds[1]; ++step) takeStep(thread, &allSteps[step], 0, scratch);
}

static int64_t shareStart(const Phase* phase, int thread) { return (phase->tasks * thread + THREADS - 1) / THREADS; }

static void takePart(Thread* thread) {
  fsmodel_instance* instance = thread->instance;
  const int own = (int)(thread - instance->threads);
  for (int number = 0; number < instance->profile->phases; ++number) {
    const Phase* phase = &allPhases[instance->profile->firstPhase + number];
    char* scratch = instance->arena + phase->scratchOffset + own * phase->scratchStride;
    /* A lone task stays with the first thread, whose cache has what the lone task before it wrote. */
    const int shares = phase->tasks > 1 || own == 0 ? THREADS : 0;
    int64_t done = 0;
    for (int turn = 0; turn < shares; ++turn) {
      const int share = (own + turn) % THREADS;
      const int64_t end = shareStart(phase, share + 1);
      _Atomic int64_t* next = &instance->next[number][share].value;
      while (atomic_load_explicit(next, memory_order_relaxed) < end) {
        const int64_t task = atomic_fetch_add_explicit(next, 1, memory_order_relaxed);
        if (task >= end) break;
        takeTask(thread, phase, task, scratch);
        ++done;
      }
    }
    if (done > 0) atomic_fetch_add(&instance->done[number].value, done);
    waitUntil(&instance->done[number], phase->tasks);
  }
}

/* Stays awake for a moment, as the next run often follows at once. */
static int64_t nextRun(fsmodel_instance* instance, int64_t last) {
  for (int turn = 0; turn < SPINS + YIELDS_BEFORE_SLEEP && instance->runs.value == last; ++turn) waitATurn(turn);
  if (instance->runs.value == last) {
    pthread_mutex_lock(&instance->mutex);
    while (instance->runs.value == last) pthread_cond_wait(&instance->begun, &instance->mutex);
    pthread_mutex_unlock(&instance->mutex);
  }
  return instance->runs.value;
}

static bool joinRun(fsmodel_instance* instance) {
  int64_t state = instance->inRun.value;
  while (state % 2 == 1 && !atomic_compare_exchange_weak(&instance->inRun.value, &state, state + 2)) {
  }
  return state % 2 == 1;
}

static void* helpWithRuns(void* argument) {
  Thread* thread = argument;
  for (int64_t run = 0; (run = nextRun(thread->instance, run)) > 0;) {
    if (!joinRun(thread->instance)) continue;
    takePart(thread);
    atomic_fetch_sub(&thread->instance->inRun.value, 2);
  }
  return NULL;
}

static void announceRun(fsmodel_instance* instance, int64_t run) {
  pthread_mutex_lock(&instance->mutex);
  instance->runs.value = run;
  pthread_cond_broadcast(&instance->begun);
  pthread_mutex_unlock(&instance->mutex);
}

/* They take none of the program's signals. */
static bool startHelpers(fsmodel_instance* instance) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  for (; instance->started < THREADS; ++instance->started) {
    Thread* thread = &instance->threads[instance->started];
    if (pthread_create(&thread->handle, NULL, helpWithRuns, thread) != 0) break;
  }
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return instance->started == THREADS;
}

/* ---- Instances */

fsmodel_status fsmodel_create(const fsmodel_weights* weights, void* arena, size_t arena_bytes,
                              fsmodel_instance** instance) {
  if (instance) *instance = NULL;
  if (!instance || !weights || (arena && (arena_bytes < arenaSize || !isAligned(arena)))) return FSMODEL_BAD_ARGUMENT;
  fsmodel_instance* made = aligned_alloc(_Alignof(fsmodel_instance), sizeof *made);
  if (!made) return FSMODEL_NO_RESOURCES;
  memset(made, 0, sizeof *made);
  pthread_mutex_init(&made->mutex, NULL);
  pthread_cond_init(&made->begun, NULL);
  made->owned = arena ? NULL : allocatePages(arenaSize);
  made->spaces[ARENA] = made->arena = arena ? arena : made->owned;
  made->spaces[WEIGHTS] = weights->data;
  made->started = 1;
  for (int thread = 0; thread < THREADS; ++thread) made->threads[thread].instance = made;
  if (!made->arena || !startHelpers(made)) {
    fsmodel_destroy(made);
    return FSMODEL_NO_RESOURCES;
  }
  *instance = made;
  return FSMODEL_OK;
}

void fsmodel_destroy(fsmodel_instance* instance) {
  if (!instance) return;
  announceRun(instance, -1);
  for (int thread = 1; thread < instance->started; ++thread) pthread_join(instance->threads[thread].handle, NULL);
  pthread_cond_destroy(&instance->begun);
  pthread_mutex_destroy(&instance->mutex);
  free(instance->owned);
  free(instance);
}

static void resetCounters(fsmodel_instance* instance) {
  for (int number = 0; number < instance->profile->phases; ++number) {
    const Phase* phase = &allPhases[instance->profile->firstPhase + number];
    atomic_store_explicit(&instance->done[number].value, 0, memory_order_relaxed);
    for (int thread = 0; thread < THREADS; ++thread)
      atomic_store_explicit(&instance->next[number][thread].value, shareStart(phase, thread), memory_order_relaxed);
  }
  for (int thread = 0; thread < THREADS; ++thread) instance->threads[thread].fault.kind = 0;
}

fsmodel_status fsmodel_run(fsmodel_instance* instance, int profile, const void* const* inputs, const void** outputs) {
  if (!instance || !outputs || profile < 0 || profile >= FSMODEL_PROFILES) return FSMODEL_BAD_ARGUMENT;
  for (int i = 0; i < FSMODEL_INPUTS; ++i) {
    if (!inputs || (!inputs[i] && fsmodel_input(profile, i)->bytes > 0)) return FSMODEL_BAD_ARGUMENT;
    instance->spaces[FIRST_INPUT + i] = inputs[i];
  }
  instance->profile = &allProfiles[profile];
  resetCounters(instance);
  instance->inRun.value = 1;
  announceRun(instance, instance->runs.value + 1);
  takePart(&instance->threads[0]);
  atomic_fetch_sub(&instance->inRun.value, 1);
  waitUntil(&instance->inRun, 0);

  for (int thread = 0; thread < THREADS; ++thread) {
    if (instance->threads[thread].fault.kind != 0) return FSMODEL_INDEX_OUT_OF_RANGE;
  }
  for (int i = 0; i < FSMODEL_OUTPUTS; ++i) outputs[i] = instance->arena + outputOffsets[profile * FSMODEL_OUTPUTS + i];
  return FSMODEL_OK;
}
