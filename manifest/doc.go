// Package manifest reads Kubernetes objects from files and live clusters, and writes
// captures of them.
//
// There is a reader for each part that input plays:
//
//   - [ReadCluster] and [ReadLive] read what a cluster holds. They accept fields from
//     newer servers, apply the API's defaults, and keep only what a simulation reads.
//   - [ReadWorkloads] reads what someone would apply. It refuses misspelt fields, and
//     leaves the objects as they were written.
//   - [ReadGroups] reads node groups.
//
// A path is a file, a folder, a tar archive, or "-" for standard input. A file holds
// YAML or JSON, perhaps gzipped: objects, lists, the output of kubectl cluster-info dump,
// or Cluster Autoscaler's debugging snapshot. Older API versions are converted to the
// ones that the scheduler reads.
//
// Files are streamed and decoded on all cores, so memory follows what is kept and not
// the size of the file. A read succeeds whole or returns an error that names the file,
// the object and the field.
package manifest
