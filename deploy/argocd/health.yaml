# kubectl -n argocd patch configmap argocd-cm --patch-file deploy/argocd/health.yaml
data:
  resource.customizations.health.sandglass.dev_WorkloadRestart: &health |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "Waiting for Sandglass" }
    end
    for _, condition in ipairs(status.conditions or {}) do
      if condition.status == "True" then
        if condition.type == "Stalled" then
          return { status = "Degraded", message = condition.message }
        elseif condition.type == "Ready" then
          return { status = "Healthy", message = condition.message }
        elseif condition.type == "Reconciling" then
          local resting = { WaitingForApproval = true, WaitingForWindow = true, Paused = true }
          return { status = resting[condition.reason] and "Suspended" or "Progressing", message = condition.message }
        end
      end
    end
    return { status = status.phase == "Completed" and "Healthy" or "Progressing", message = status.message }
  resource.customizations.health.rollouts.kruise.io_BatchRelease: *health
  resource.customizations.health.sandglass.dev_ReleasePolicy: *health
  resource.customizations.health.sandglass.dev_MetricCheck: *health
  resource.customizations.health.sandglass.dev_Runbook: *health
  resource.customizations.health.sandglass.dev_RunbookRun: *health
  resource.customizations.health.sandglass.dev_Approval: *health
  resource.customizations.health.sandglass.dev_MaintenanceWindow: *health
