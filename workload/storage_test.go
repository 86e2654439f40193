package workload_test

import (
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-whatif/whatif/snapshot"
)

func volumeClaim(name, fields string) string {
	return `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: ` + name + `}, spec: {` + volumeSpec + `, ` + fields + `}}`
}

func staticVolume(size, mode, fields string) string {
	return `{apiVersion: v1, kind: PersistentVolume, metadata: {name: static},
  spec: {capacity: {storage: ` + size + `}, accessModes: [` + mode + `], hostPath: {path: /d}, ` + fields + `}}`
}

func boundClaims(snap *snapshot.Snapshot) (bindings []string) {
	for _, claim := range snapshot.List[*v1.PersistentVolumeClaim](snap) {
		if claim.Status.Phase == v1.ClaimBound {
			bindings = append(bindings, claim.Name+" to "+claim.Spec.VolumeName)
		}
	}
	return bindings
}

func TestClaimsAndVolumesThatNameEachOther(t *testing.T) {
	type list = []string
	const forData = "claimRef: {namespace: default, name: data}"
	naming, silent := volumeClaim("data", "volumeName: static"), volumeClaim("data", "")
	suitable, reserved := staticVolume("10Gi", "ReadWriteOnce", ""), staticVolume("10Gi", "ReadWriteOnce", forData)
	immediate, delayed := defaultClass("disk.example.com", "Immediate"), defaultClass("disk.example.com", "WaitForFirstConsumer")
	bound := list{"data to static"}

	for name, test := range map[string]struct{ live, input, want list }{
		"suitable":                    {nil, list{naming, suitable}, bound},
		"a selector does not count":   {nil, list{volumeClaim("data", "volumeName: static, selector: {matchLabels: {a: b}}"), suitable}, bound},
		"too small":                   {nil, list{naming, staticVolume("1Gi", "ReadWriteOnce", "")}, nil},
		"other access mode":           {nil, list{naming, staticVolume("10Gi", "ReadOnlyMany", "")}, nil},
		"other volume mode":           {nil, list{naming, staticVolume("10Gi", "ReadWriteOnce", "volumeMode: Block")}, nil},
		"claim has the default class": {nil, list{naming, suitable, immediate}, nil},
		"both name the other":         {nil, list{naming, staticVolume("1Gi", "ReadWriteOnce", forData)}, bound},
		"two claims for one volume":   {list{naming, volumeClaim("rival", "volumeName: static")}, list{suitable}, bound},
		"reserved, of another class":  {nil, list{silent, reserved, immediate}, bound},
		"reserved, binding delayed":   {nil, list{silent, reserved, delayed}, bound},
		"reserved, claim waiting":     {list{silent, delayed}, list{reserved}, bound},
		"reserved for another claim":  {nil, list{volumeClaim("rival", ""), reserved}, nil},
		"free, binding delayed":       {nil, list{silent, staticVolume("10Gi", "ReadWriteOnce", "storageClassName: disk"), delayed}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			snap := cluster(t, test.live...)
			apply(t, snap, test.input...)
			equal(t, "bound claims", boundClaims(snap), test.want)
		})
	}
}
