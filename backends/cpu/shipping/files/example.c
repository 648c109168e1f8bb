/* Reads input_N.bin in a folder, runs the model, writes output_N.bin there, and prints the median milliseconds. */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "fsmodel.h"

enum { LONGEST_PATH = 4096, FEWEST_RUNS = 3, MOST_RUNS = 1000 };

static void fail(const char* subject, const char* cause) {
  fprintf(stderr, "%s: %s\n", subject, cause);
  exit(2);
}

static void check(const char* subject, fsmodel_status status) {
  if (status == FSMODEL_UNSUPPORTED_CPU) subject = fsmodel_missing_cpu_feature();
  if (status != FSMODEL_OK) fail(subject, fsmodel_status_text(status));
}

static void describe(const char* side, int index, const fsmodel_tensor* tensor) {
  fprintf(stderr, "  %s_%d.bin  %s[", side, index, tensor->type_name);
  for (int axis = 0; axis < tensor->rank; ++axis)
    fprintf(stderr, axis ? ", %lld" : "%lld", (long long)tensor->shape[axis]);
  fputs("]  ", stderr);
  for (const char* letter = tensor->name; *letter; ++letter)
    fputc((unsigned char)*letter < ' ' ? '?' : *letter, stderr);
  fputc('\n', stderr);
}

static int usage(void) {
  fputs("Usage: example FOLDER [PROFILE]\n", stderr);
  for (int profile = 0; profile < FSMODEL_PROFILES; ++profile) {
    fprintf(stderr, "Profile %d\n", profile);
    for (int i = 0; i < FSMODEL_INPUTS; ++i) describe("input", i, fsmodel_input(profile, i));
    for (int i = 0; i < FSMODEL_OUTPUTS; ++i) describe("output", i, fsmodel_output(profile, i));
  }
  return 2;
}

/* They lie beside this program. */
static fsmodel_weights* loadWeights(void) {
  static const char name[] = "fsmodel.weights";
  char path[LONGEST_PATH + sizeof name] = "";
  if (readlink("/proc/self/exe", path, LONGEST_PATH) < 0) fail(name, "cannot find this program's folder");
  strcpy(strrchr(path, '/') + 1, name);
  fsmodel_weights* weights;
  check(path, fsmodel_load(path, &weights));
  return weights;
}

static void* readInput(const char* folder, int index, size_t bytes) {
  char path[LONGEST_PATH];
  snprintf(path, sizeof path, "%s/input_%d.bin", folder, index);
  void* data = malloc(bytes + 1);
  FILE* file = fopen(path, "rb");
  if (!data || !file) fail(path, "cannot read it");
  if (fread(data, 1, bytes + 1, file) != bytes) fail(path, "it has the wrong size; `example` alone lists the shapes");
  fclose(file);
  return data;
}

static void writeOutput(const char* folder, int index, const void* data, size_t bytes) {
  char path[LONGEST_PATH];
  snprintf(path, sizeof path, "%s/output_%d.bin", folder, index);
  FILE* file = fopen(path, "wb");
  if (!file || fwrite(data, 1, bytes, file) != bytes || fclose(file) != 0) fail(path, "cannot write it");
}

static double milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

static int ascending(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

int main(int count, char** words) {
  char* end = NULL;
  const long profile = count == 3 ? strtol(words[2], &end, 10) : 0;
  if (count < 2 || count > 3 || (end && *end) || profile < 0 || profile >= FSMODEL_PROFILES) return usage();

  fsmodel_weights* weights = loadWeights();
  fsmodel_instance* instance;
  check("starting", fsmodel_create(weights, NULL, 0, &instance));
  const void* inputs[FSMODEL_INPUTS + 1];
  const void* outputs[FSMODEL_OUTPUTS];
  for (int i = 0; i < FSMODEL_INPUTS; ++i) inputs[i] = readInput(words[1], i, fsmodel_input(profile, i)->bytes);
  check("running", fsmodel_run(instance, profile, inputs, outputs));
  for (int i = 0; i < FSMODEL_OUTPUTS; ++i) writeOutput(words[1], i, outputs[i], fsmodel_output(profile, i)->bytes);

  static double times[MOST_RUNS];
  int runs = 0;
  for (double total = 0; runs < FEWEST_RUNS || (runs < MOST_RUNS && total < 1000); total += times[runs++]) {
    const double start = milliseconds();
    check("running", fsmodel_run(instance, profile, inputs, outputs));
    times[runs] = milliseconds() - start;
  }
  qsort(times, runs, sizeof *times, ascending);
  printf("Median of %d runs, in ms: %.6f\n", runs, times[runs / 2]);

  for (int i = 0; i < FSMODEL_INPUTS; ++i) free((void*)inputs[i]);
  fsmodel_destroy(instance);
  fsmodel_unload(weights);
  return 0;
}
