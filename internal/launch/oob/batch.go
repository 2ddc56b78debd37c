package oob

import "bytes"

// Bulk reports whether messages with this tag keep their place behind the standard streams.
func (t Tag) Bulk() bool { return t >= Stdin }

// NewBatch returns one message that holds several, which are all bulk or all not.
func NewBatch(messages []Message) Message {
	var data bytes.Buffer
	for _, m := range messages {
		_ = Write(&data, m) // One that is too long could not travel by itself either.
	}
	batch := Message{Tag: Batch, Proc: AllProcs, Data: data.Bytes()}
	if messages[0].Tag.Bulk() {
		batch.Tag = BulkBatch
	}
	return batch
}

// Unbatch returns the messages of a batch, with its source and destination.
func Unbatch(batch Message) (messages []Message, err error) {
	for data := bytes.NewReader(batch.Data); data.Len() > 0; {
		m, err := Read(data)
		if err != nil || m.Tag == Batch || m.Tag == BulkBatch {
			return nil, errGarbled
		}
		m.Src, m.Dst = batch.Src, batch.Dst
		messages = append(messages, m)
	}
	return messages, nil
}
