package control

import (
	"encoding/json"
	"reflect"
	"testing"
)

func TestASpawnKeepsBytesThatAreNotUTF8(t *testing.T) {
	sent := Spawn{Programs: []Program{{Argv: []string{"caf\xe9", ""}, Count: 2, Dir: "/\xff", Env: []string{"A=\xfe"}, Hosts: "a:2"}}}
	var got Spawn
	data, err := json.Marshal(sent)
	if err == nil {
		err = json.Unmarshal(data, &got)
	}
	if err != nil || !reflect.DeepEqual(got, sent) {
		t.Errorf("%#v arrived as %#v: %v", sent, got, err)
	}
}
