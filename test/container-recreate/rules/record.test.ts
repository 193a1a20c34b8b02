import assert from 'node:assert/strict';
import fc from 'fast-check';
import { readRecord, writeRecord } from '../../../src/api/container-recreate/record.js';
import { Annotation, type ContainerRecreateRequest } from '../../../src/api/container-recreate/wire.js';
import { wasEditedSinceAdmission } from '../../../src/domain/container-recreate/admission.js';
import { forAll } from '../../support/property.js';
import { admitted, aRequest, T0, validSpecs } from './objects.js';

function withRecord(request: ContainerRecreateRequest, text: string): ContainerRecreateRequest {
  return { ...request, metadata: { ...request.metadata, annotations: { [Annotation.record]: text } } };
}

describe('the record of what was admitted', () => {
  const { request, plan } = admitted();
  const text = writeRecord(request, { plan, admittedAt: T0 });
  const changed = (fields: object) =>
    withRecord(request, JSON.stringify({ ...(JSON.parse(text) as object), ...fields }));

  it('reads back as it was written, and does not count as an edit', () => {
    forAll(fc.tuple(validSpecs, fc.nat()), ([spec, offset]) => {
      const each = admitted(spec);
      const record = { plan: each.plan, admittedAt: T0 + offset };
      const stored = withRecord(each.request, writeRecord(each.request, record));
      assert.deepEqual(readRecord(stored), record);
      assert.equal(wasEditedSinceAdmission(stored), false);
    });
  });

  it('counts as none when copied to another request of the same name', () => {
    assert.equal(readRecord(withRecord(aRequest({}, { uid: 'other' }), text)), undefined);
  });

  it('counts as none when cut short', () => {
    forAll(fc.nat(text.length - 1), (length) => {
      assert.equal(readRecord(withRecord(request, text.slice(0, length))), undefined);
    });
  });

  it('counts as none when a field is damaged', () => {
    const damages = [
      { version: 2 },
      { at: 'noon' },
      { podUid: 7 },
      { containers: [] },
      { containers: [null] },
      { containers: [{ name: 'app' }] },
      { strategy: null },
      { strategy: { failurePolicy: 'Retry' } },
      { strategy: { failurePolicy: 'Fail', unreadyGracePeriodSeconds: '5' } },
      { activeDeadlineSeconds: 1.5 },
    ];
    assert.ok(readRecord(changed({})));
    for (const damage of damages)
      assert.equal(readRecord(changed(damage)), undefined, JSON.stringify(damage));
  });

  it('is either none or a whole record, whatever is put in any field', () => {
    const fields = fc.constantFrom(...Object.keys(JSON.parse(text) as object), 'activeDeadlineSeconds');
    forAll(fc.tuple(fields, fc.jsonValue()), ([field, value]) => {
      const record = readRecord(changed({ [field]: value }));
      if (record) assert.deepEqual(readRecord(withRecord(request, writeRecord(request, record))), record);
    });
  });

  it('shows an edit of the containers or labels, but not of the TTL', () => {
    const stored = withRecord(request, text);
    const spec = stored.spec!;
    assert.ok(
      wasEditedSinceAdmission({
        ...stored,
        spec: { ...spec, containers: [...spec.containers, { name: 'side' }] },
      }),
    );
    assert.ok(wasEditedSinceAdmission({ ...stored, metadata: { ...stored.metadata, labels: {} } }));
    assert.ok(!wasEditedSinceAdmission({ ...stored, spec: { ...spec, ttlSecondsAfterFinished: 5 } }));
  });
});
